"""DocFX, and Microsoft Learn."""

import re
from collections.abc import Iterator
from urllib.parse import parse_qsl

from runbook_gateway.generators.files import Files
from runbook_gateway.generators.marks import Directive, Mark
from runbook_gateway.generators.page import Page
from runbook_gateway.generators.parts import lines_of, numbered_lines, region
from runbook_gateway.generators.site import Locations, Origin, Site
from runbook_gateway.paths import joined

# As in [!INCLUDE [title](path)] and [!code-bash[title](path#name)].
_INCLUDE = (
    r"\[!(?P<kind>(?i:include|code(?:-[\w+#-]++)?)) *+\[[^\]\n]{0,200}+\]"
    r"\( *+<?(?P<target>[^\s)>]{1,500}+)[^)\n]{0,200}+\)\]"
)
_CODE_DIRECTIVE = r"::: *+code (?P<attributes>(?:[^:\n]|:(?!::)){1,1000}+):::"


class DocFx(Site):
    name = "docfx"
    title = "DocFX"
    settings_files = ("docfx.json",)
    signs_of_includes = (r"\[!(?i:include|code)", "::: *+code ")

    def marks(self, page: Page) -> Iterator[Mark]:
        for found in page.find(_INCLUDE, "[!"):
            if page.is_in_code(found.start()):
                continue
            target, _, fragment = found["target"].partition("#")
            path, _, query = target.partition("?")
            kind, _, language = found["kind"].lower().partition("-")
            if kind == "include":
                yield Directive(self.name, kind, path, *found.span(), keeps_own_links=True)
            else:
                options = dict(parse_qsl(query))
                lines = re.fullmatch(r"L(\d+)(-?)L?(\d*)", fragment)
                if lines:
                    options["range"] = "".join(lines.groups())
                elif fragment:
                    options["name"] = fragment
                yield self._code(path, found, language, options)
        for found in page.find(_CODE_DIRECTIVE, ":::"):
            options = dict(re.findall(r'(\w+)="([^"]*)"', found["attributes"]))
            if "source" in options and not page.is_in_code(found.start()):
                options["name"] = options.get("id", "")
                yield self._code(options["source"], found, options.get("language", ""), options)

    def _code(self, path: str, found: re.Match[str], language: str, options: dict[str, str]) -> Directive:
        part = tuple((name, options[name]) for name in ("name", "range", "start", "end") if options.get(name))
        return Directive(self.name, "code", path, *found.span(), part, language=language)

    def locations(self, directive: Directive, origin: Origin, files: Files) -> Locations:
        path = directive.path
        return Locations([joined(self.root, path[1:]) if path.startswith(("~/", "/")) else joined(origin.folder, path)])

    @staticmethod
    def part_of(text: str, directive: Directive) -> str | None:
        options = dict(directive.options)
        lines = lines_of(text)
        if "name" in options:
            return _snippet(lines, options["name"])
        ranges = options.get("range") or f"{options.get('start', '')}-{options.get('end', '')}"
        return "".join(numbered_lines(lines, ranges)) or None

    def destination(self, href: str) -> str:
        return "/" + joined(self.root, href[1:]) if href.startswith("~/") else href


def _snippet(lines: list[str], name: str) -> str | None:
    """Takes what lies between two comments such as `# <drain>` and `# </drain>`, or in a `#region drain`."""
    tag = r"(?i)^\s*+(?:[^\w\s<]++|<!--|rem)\s*+<{}>"
    either_name = f"(?:snippet)?{re.escape(name)}"
    taken = region(lines, tag.format(either_name), tag.format(f"/{either_name}"))
    if taken is not None:
        return "".join(line for line in taken if not re.search(tag.format(r"/?[\w-]+"), line))
    taken = region(lines, rf"(?i)^\s*+# *region +{either_name}\s*$", closing=r"(?!)")
    depth = 0
    for number, line in enumerate(taken or ()):
        edge = re.match(r"(?i)\s*+# *(end)? ?region\b", line)
        depth += 0 if edge is None else -1 if edge[1] else 1
        if taken and depth < 0:
            return "".join(taken[:number])
    return None

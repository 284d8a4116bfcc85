"""MkDocs, with the snippets of pymdown-extensions, markdown-include, and the include-markdown and macros plugins."""

import posixpath
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

from runbook_gateway.generators.anchors import Anchors, Heading, Numbering, in_ascii, numbered, slug
from runbook_gateway.generators.files import Files, setting, settings_in, text_setting, texts_setting
from runbook_gateway.generators.liquid import LiquidTag, liquid_tags
from runbook_gateway.generators.marks import Directive, Mark, Tag
from runbook_gateway.generators.page import MARGIN, Page
from runbook_gateway.generators.parts import is_surely_text_file, lines_of, numbered_lines, region
from runbook_gateway.generators.site import Locations, Origin, Site
from runbook_gateway.paths import folders_up_from, joined

# As in --8<-- "path", or a path on each line between two bare markers.
_SNIPPET = rf"""(?m){MARGIN}(?P<all>(?P<escape>;*+)-++8<-++(?:[ \t]++(?P<quote>["'])(?P<path>.+?)(?P=quote))?)[ \t]*$"""
_SNIPPET_LINE = rf"(?m)^{MARGIN}(?P<path>[^;\s].*)"
_SNIPPET_PART = r"(?P<path>.+?):(?:(?P<lines>[-\d:,]*)|(?P<section>[a-zA-Z][\w-]*))"
_SECTION_MARKER = r"(?<![;-])-++8<-++[ \t]++\[[ \t]*{edge}[ \t]*:[ \t]*{name}[ \t]*\]"
_QUOTED = r"""(?:"(?P<double>(?:\\"|[^"])++)"|'(?P<single>(?:\\'|[^'])++)')"""
_MARKDOWN_INCLUDE = r"\{! *+(?P<path>[^\s{}!]{1,500}+) *+!(?: *+lines=(?P<lines>[\d -]{1,500}+))?\}"
_JINJA_COMMENT = r"\{#\s(?:[^#{]++|#(?!\})|\{(?!#))*+#\}"
_MAX_INHERITED = 5


@dataclass(frozen=True)
class MkDocs(Site):
    name = "mkdocs"
    title = "MkDocs"
    settings_files = ("mkdocs.yml", "mkdocs.yaml", "properdocs.yml", "properdocs.yaml")
    signs_of_includes = ("8<-", r"\{!", r"\{%-?\s*+include")

    # From the site's root: where snippets, markdown-include and the macros plugin look.
    snippet_folders: tuple[str, ...] = ("",)
    include_folder: str = ""
    template_folders: tuple[str, ...] = ("_includes", "includes", "snippets")
    runs_jinja: bool = False

    @classmethod
    def configured(cls, files: Files, root: str, settings_file: str) -> Self:
        settings = _with_inherited(files, settings_file)
        docs = text_setting(settings, "docs_dir") or "docs"
        extensions = _by_name(setting(settings, "markdown_extensions"))
        plugins = _by_name(setting(settings, "plugins"))
        bases = texts_setting(extensions, "pymdownx.snippets", "base_path") or [""]
        templates = text_setting(plugins, "macros", "include_dir")
        return cls(
            root,
            joined(root, docs),
            text_setting(settings, "site_url"),
            snippet_folders=tuple(_folder(base, docs) for base in bases),
            include_folder=text_setting(extensions, "markdown_include.include", "base_path"),
            template_folders=(templates,) if templates else (),
            runs_jinja="macros" in plugins,
        )

    def marks(self, page: Page) -> Iterator[Mark]:
        yield from self._snippets(page)
        for found in page.find(_MARKDOWN_INCLUDE, "{!"):
            options = (("ranges", ",".join(found["lines"].split())),) if found["lines"] else ()
            directive = Directive(self.name, "markdown-include", found["path"], *found.span(), options)
            yield self._with_certainty(directive, page)
        for tag in liquid_tags(page):
            if not isinstance(tag, LiquidTag):
                yield tag
            elif tag.name in ("include", "include-markdown"):
                yield from self._include_tag(tag, page)
        if self.runs_jinja:
            yield from (Tag(*found.span()) for found in page.find(_JINJA_COMMENT, "{#"))

    def _snippets(self, page: Page) -> Iterator[Mark]:
        opening = None
        for marker in page.lines(_SNIPPET, "8<-"):
            if marker["escape"]:
                yield Tag(*marker.span("all"), shows=marker["all"][1:])
            elif marker["path"] and marker["path"].lstrip().startswith(";"):
                yield Tag(*marker.span("all"))
            elif marker["path"]:
                yield self._snippet(marker["path"], *marker.span("all"))
            elif opening:
                yield from self._snippet_block(page, opening, marker)
                opening = None
            else:
                opening = marker

    def _snippet_block(self, page: Page, opening: re.Match[str], closing: re.Match[str]) -> Iterator[Mark]:
        """Between them the directives cover the whole block, so that none of it is left once they are written in."""
        lines = list(re.compile(_SNIPPET_LINE).finditer(page.text, opening.end(), closing.start()))
        # People also draw scissors around a pasted log.
        if not all(re.fullmatch(r"[^\s]+\s*|[\w ./-]+\.\w+(:\S+)?\s*", line["path"][:500]) for line in lines):
            return
        if not lines:
            yield Tag(opening.start("all"), closing.end())
        start = opening.start("all")
        for line in lines:
            end = closing.end() if line is lines[-1] else line.end()
            yield replace(self._snippet(line["path"], start, end), is_certain="." in line["path"])
            start = end

    def _snippet(self, written: str, start: int, end: int) -> Directive:
        path = written.strip()
        options: tuple[tuple[str, str], ...] = ()
        with_part = re.fullmatch(_SNIPPET_PART, path[:1000])
        if with_part:
            path = with_part["path"]
            options = tuple((name, with_part[name]) for name in ("lines", "section") if with_part[name])
        return Directive(self.name, "snippet", path, start, end, options, nests_in_scripts=True)

    def _include_tag(self, tag: LiquidTag, page: Page) -> Iterator[Directive]:
        # Without its quotes, it is Jekyll's.
        path = re.match(_QUOTED, tag.arguments)
        if path is None:
            return
        rest = tag.arguments[path.end() :]
        named = re.finditer(rf"(?<![\w-])(?P<name>start|end|exclude)={_QUOTED}", rest)
        directive = Directive(
            self.name,
            "tag",
            path["double"] or path["single"],
            tag.start,
            tag.end,
            tuple((found["name"], found["double"] or found["single"]) for found in named),
            keeps_own_links=tag.name == "include-markdown" and "rewrite-relative-urls=false" not in rest,
            nests_in_scripts="recursive=false" not in rest,
        )
        yield self._with_certainty(directive, page)

    def _with_certainty(self, directive: Directive, page: Page) -> Directive:
        # A runbook about Ansible or Django shows their templates in code.
        is_certain = is_surely_text_file(directive.path) and not page.is_in_code_block(directive.start)
        return replace(directive, is_certain=is_certain)

    def locations(self, directive: Directive, origin: Origin, files: Files) -> Locations:
        path = directive.path
        if directive.form != "tag":
            bases = self.snippet_folders if directive.form == "snippet" else (self.include_folder,)
            # These start where MkDocs is run, which is beside its settings, or else above them. Never at the page.
            return Locations([joined(folder, base, path) for folder in folders_up_from(self.root) for base in bases])
        start = origin.folder if path.startswith(("./", "../")) else self.folder
        if re.search(r"[*?]|\[.+\]", path):
            excluded = directive.option("exclude") or ""
            excluded_from = origin.folder if excluded.startswith(("./", "../")) else self.folder
            return Locations([joined(start, path)], is_glob=True, excluded=excluded and joined(excluded_from, excluded))
        return Locations([joined(start, path), *(joined(self.root, folder, path) for folder in self.template_folders)])

    @staticmethod
    def part_of(text: str, directive: Directive) -> str | None:
        options = dict(directive.options)
        if "section" in options:
            return _section(text, options["section"])
        if "lines" in options:
            return _snippet_lines(text, options["lines"]) or None
        if "ranges" in options:
            return "".join(numbered_lines(lines_of(text), options["ranges"])) or None
        return _between(text, _unescaped(options.get("start", "")), _unescaped(options.get("end", "")))

    def makes_up_anchor(self, anchor: str) -> bool:
        # Tabs and lines of code get such anchors as __tabbed_1_2.
        return anchor.startswith("__")

    def anchors(self, headings: Sequence[Heading]) -> Iterator[Anchors]:
        chosen = [heading.custom_id for heading in headings if heading.custom_id]
        yield numbered(headings, _anchor, Numbering(["", *chosen], separator="_"))
        # The slugs of pymdown-extensions keep accents, and may keep capitals, which are never told apart here.
        yield numbered(headings, lambda heading: slug(heading.title), Numbering(chosen, separator="_"))


def _with_inherited(files: Files, path: str) -> dict[str, Any]:
    settings = settings_in(files, path)
    for _ in range(_MAX_INHERITED):
        parent = settings.pop("INHERIT", None)
        if not isinstance(parent, str):
            break
        path = joined(posixpath.dirname(path), parent)
        inherited = settings_in(files, path)
        for key in ("markdown_extensions", "plugins"):
            settings[key] = _by_name(inherited.get(key)) | _by_name(settings.get(key))
        settings = inherited | settings
    return settings


def _by_name(entries: Any) -> dict[str, Any]:
    """Extensions and plugins are one mapping, or a list of names and of mappings with one key."""
    found: dict[str, Any] = {}
    for entry in entries if isinstance(entries, list) else [entries]:
        if isinstance(entry, str):
            found[entry] = None
        elif isinstance(entry, dict):
            found |= entry
    return found


def _folder(base: str, docs: str) -> str:
    """Understands the tags `!relative $config_dir` and `!relative $docs_dir`."""
    written = base.removeprefix("!relative").strip()
    return written.replace("$config_dir", ".").replace("$docs_dir", docs)


def _section(text: str, name: str) -> str | None:
    opening, closing = (_SECTION_MARKER.format(edge=edge, name=re.escape(name)) for edge in ("start", "end"))
    lines = region(lines_of(text), opening, closing)
    any_marker = _SECTION_MARKER.format(edge="(?:start|end)", name=r"[\w-]++")
    return None if lines is None else "".join(line for line in lines if not re.search(any_marker, line))


def _snippet_lines(text: str, ranges: str) -> str:
    """Takes ranges such as 3:7,10: which include their end. Counting back, -1 is what follows the last line break."""
    lines = lines_of(text)
    count = text.count("\n") + 1
    taken = []
    for one in ranges.split(",")[:100]:
        first, _, last = one.partition(":")
        start, end = int(first or 1), int(last or count)
        start = count + start if start < 0 else start - 1
        end = count + 1 + end if end < 0 else end
        taken += lines[max(start, 0) : max(end, 0)]
    return "".join(taken)


def _unescaped(marker: str) -> str:
    """A marker may hold Python's escapes, such as \\n."""
    return marker.encode("latin-1", "backslashreplace").decode("unicode_escape")


def _between(text: str, start: str, end: str) -> str | None:
    if not end:
        return text if not start else text.partition(start)[2] or None
    if not start:
        return text.partition(end)[0]
    # With both markers it takes every pair, and a second `end` switches it on again.
    pieces = text.split(start)[1:] or [text]
    return "".join(part for piece in pieces for part in piece.split(end)[::2])


def _anchor(heading: Heading) -> str:
    words = re.sub(r"[^\w\s-]", "", in_ascii(heading.title)).strip().lower()
    return re.sub(r"[-\s]+", "-", words)

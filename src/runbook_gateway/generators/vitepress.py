"""VitePress."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from typing import Self

from runbook_gateway.generators.anchors import Anchors, Heading, numbered
from runbook_gateway.generators.files import Files, joined_url, without_comments, written_out
from runbook_gateway.generators.marks import Directive, Mark, Tag
from runbook_gateway.generators.page import ITEM_MARGIN, MARGIN, Page
from runbook_gateway.generators.parts import lines_of, may_be_text_file, numbered_lines, region
from runbook_gateway.generators.site import Locations, Origin, Site
from runbook_gateway.paths import joined

_CONFIGS = [f"{stem}.{extension}" for stem in ("config", "config/index") for extension in ("mts", "ts", "mjs", "js")]
_INCLUDE = r"<!--\s*+@include:\s*+(?P<target>[^\n<>]{1,500}?)\s*+-->"
_INCLUDE_TARGET = r"(?P<path>.*?)(?:#(?P<region>[^\s{]+))?(?:\{(?P<lines>\d*,\d*)\})?"
# As in <<< @/scripts/drain.sh#region{2 bash} [Title]. The number is a line to highlight.
_SNIPPET = rf"{ITEM_MARGIN}(?P<all><<<[ \t]*+(?P<target>[^\s<].{{0,500}}+))"
_SNIPPET_TARGET = r"(?P<path>.+?)(?:#(?P<region>[\w-]+))?(?: ?\{[\d, -]*(?P<language>[^\s{}]*)[^{}]*\})?(?: ?\[.*\])?"
# What a comment may start with, in the languages whose markers it understands.
_COMMENT = r"(?://|#|--|;|/\*|<!--)"
_LINE_MARKER = rf"{_COMMENT}(?: *+\[!code [^\]\n]{{1,50}}+\])++(?: *+(?:\*/|-->))?"
_REGION = r"^\W*+(?:pragma )?{edge} {name}(?![\w-])"


class VitePress(Site):
    name = "vitepress"
    title = "VitePress"
    settings_files = (".vitepress",)
    signs_of_includes = ("@include:", "<<<")
    keeps_links_inside = True

    @classmethod
    def configured(cls, files: Files, root: str, settings_file: str) -> Self:
        script = without_comments(
            next(filter(None, (files.text(joined(settings_file, name)) for name in _CONFIGS)), "")
        )
        url = joined_url(written_out(script, "hostname") or "")
        base = joined_url(written_out(script, "base") or "")
        # The sitemap's address should end with the base, but often leaves it out.
        if not url.endswith(base):
            url = joined_url(url, base)
        return cls(root, joined(root, written_out(script, "srcDir") or ""), url)

    def marks(self, page: Page) -> Iterator[Mark]:
        for found in page.find(_INCLUDE, "@include:"):
            target = re.fullmatch(_INCLUDE_TARGET, found["target"])
            assert target
            options = tuple((name, target[name]) for name in ("region", "lines") if target[name])
            yield Directive(self.name, "include", target["path"], *found.span(), options, nests_in_scripts=True)
        for found in page.lines(_SNIPPET, "<<<"):
            target = re.fullmatch(_SNIPPET_TARGET, found["target"].strip())
            assert target
            if not page.is_in_code(found.start("all")) and (self.is_known or may_be_text_file(target["path"])):
                options = (("region", target["region"]),) if target["region"] else ()
                language = target["language"] or ""
                yield Directive(self.name, "snippet", target["path"], *found.span("all"), options, language=language)
        yield from _line_markers(page)

    def locations(self, directive: Directive, origin: Origin, files: Files) -> Locations:
        if directive.path.startswith("@"):
            return Locations([joined(self.folder, directive.path[1:])])
        # A snippet is read after the includes are pasted in, so it starts from the page.
        return Locations([joined(origin.folder if directive.form == "include" else origin.page_folder, directive.path)])

    @staticmethod
    def part_of(text: str, directive: Directive) -> str | None:
        lines = lines_of(text)
        name = directive.option("region")
        if name:
            opening, closing = (_REGION.format(edge=edge, name=re.escape(name)) for edge in ("region", "endregion"))
            taken = region(lines, opening, closing) or _section(lines, name)
            # Version 1 shows the whole file then, which no author meant.
            if taken is None:
                return None
            lines = [line for line in taken if not re.search(_REGION.format(edge="(?:end)?region", name=r"\S+"), line)]
        return "".join(numbered_lines(lines, (directive.option("lines") or ",").replace(",", "-"))) or None

    def anchors(self, headings: Sequence[Heading]) -> Iterator[Anchors]:
        yield numbered(headings, lambda heading: _anchor(heading.title))


def _line_markers(page: Page) -> Iterator[Tag]:
    """Finds markers such as `// [!code focus]`. A line that is marked as removed is no step, so all of it goes."""
    for found in page.lines(rf"{MARGIN}(?P<code>.{{0,2000}}?)(?P<marker>{_LINE_MARKER})[ \t]*+(?!.)", "[!code "):
        if page.is_in_code_block(found.start("marker")):
            kept = "" if "[!code --" in found["marker"] else found["code"].rstrip()
            yield Tag(found.start("code") + len(kept), found.end())


def _anchor(title: str) -> str:
    letters = re.sub("[\u0300-\u036f\0-\x1f]", "", unicodedata.normalize("NFKD", title))
    hyphenated = re.sub(r"""[\s~`!@#$%^&*()\-_+=[\]{}|\\;:"'“”‘’<>,.?/]+""", "-", letters).strip("-")
    return re.sub(r"^(?=[0-9])", "_", hyphenated).lower()


def _section(lines: list[str], anchor: str) -> list[str] | None:
    """From version 2, a region may be a heading's anchor. It takes what stands under that heading."""
    taken: list[str] | None = None
    level = 0
    page = Page("".join(lines))
    offset = 0
    for line in lines:
        heading = (
            None if page.is_in_code_block(offset) else re.match(r"(#{1,6}) +(.*?)(?: *\{#(\S+)\})?\s*$", line[:500])
        )
        offset += len(line)
        if taken is not None and heading and len(heading[1]) <= level:
            break
        if taken is not None:
            taken.append(line)
        elif heading and (heading[3] or _anchor(heading[2])) == anchor:
            taken, level = [], len(heading[1])
    return taken

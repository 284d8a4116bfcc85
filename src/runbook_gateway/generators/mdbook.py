"""mdBook."""

import posixpath
import re
from collections.abc import Iterator, Sequence
from typing import Self

from runbook_gateway.generators.anchors import Anchors, Heading, numbered, slug, with_smart_dashes
from runbook_gateway.generators.files import Files, settings_in, text_setting
from runbook_gateway.generators.marks import Directive, Mark, Tag
from runbook_gateway.generators.page import Page
from runbook_gateway.generators.parts import lines_of, numbered_lines, region
from runbook_gateway.generators.site import Locations, Origin, Site
from runbook_gateway.paths import joined

_HELPER = r"(?P<escape>\\)?\{\{\s*+#(?P<name>\w++)\s++(?P<path>[^\s{}:]++)(?::(?P<part>[^\s{}]*+))?[^{}]{0,500}+\}\}"
_ANY_ANCHOR = r"ANCHOR(?:_END)?:\s*[\w-]"


class MdBook(Site):
    name = "mdbook"
    title = "mdBook"
    settings_files = ("book.toml",)
    signs_of_includes = (r"\{\{\s*+#",)
    publishes_readme = True

    @classmethod
    def configured(cls, files: Files, root: str, settings_file: str) -> Self:
        settings = settings_in(files, settings_file)
        folder = joined(root, text_setting(settings, "book", "src") or "src")
        return cls(root, folder, text_setting(settings, "output", "html", "site-url"))

    def marks(self, page: Page) -> Iterator[Mark]:
        for found in page.find(_HELPER, "{{"):
            if found["escape"]:
                yield Tag(*found.span(), shows=found[0][1:])
            elif found["name"] in ("include", "rustdoc_include", "playground"):
                options = (("part", found["part"]),) if found["part"] else ()
                yield Directive(self.name, "include", found["path"], *found.span(), options, nests_in_scripts=True)

    def locations(self, directive: Directive, origin: Origin, files: Files) -> Locations:
        return Locations([joined(origin.folder, directive.path)])

    @staticmethod
    def part_of(text: str, directive: Directive) -> str | None:
        lines = lines_of(text)
        first, colon, last = (directive.option("part") or "").partition(":")
        if not first or first.isdecimal():
            # A number alone is that one line.
            return "".join(numbered_lines(lines, f"{first}-{last}" if colon else first)) or None
        name = rf"\s*{re.escape(first)}(?![\w-])"
        taken = region(lines, f"ANCHOR:{name}", f"ANCHOR_END:{name}")
        return None if taken is None else "".join(line for line in taken if not re.search(_ANY_ANCHOR, line))

    def anchors(self, headings: Sequence[Heading]) -> Iterator[Anchors]:
        yield numbered(headings, lambda heading: slug(with_smart_dashes(heading.title)))
        # Before 0.5, it left the punctuation as it was typed.
        yield numbered(headings, lambda heading: slug(heading.title))

    def other_spellings(self, path: str) -> Iterator[str]:
        # It publishes each README.md as index.html.
        folder, name = posixpath.split(path)
        if self.is_known and name in ("index.md", "index.html", ""):
            yield posixpath.join(folder, "README.md")

"""Middleman, with or without the GOV.UK template for technical documentation."""

import html
import posixpath
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Self

from runbook_gateway.generators.anchors import Anchors, Heading, numbered
from runbook_gateway.generators.files import Files, settings_in, text_setting
from runbook_gateway.generators.marks import Directive, Mark, Tag
from runbook_gateway.generators.page import Page
from runbook_gateway.generators.site import Locations, Origin, Site
from runbook_gateway.generators.tags import ERB_TAG
from runbook_gateway.paths import joined

_TEMPLATE_SETTINGS = "config/tech-docs.yml"
_LONGEST_PREFIX = 300
_PARTIAL = r"""<%=\s*partial[ (]\s*:?["']?(?P<path>[\w./-]{1,500})["']?(?:[^%]|(?<!<)%(?!>)){0,1000}+%>"""
_PARTIAL_ENDINGS = (".html.md.erb", ".md.erb", ".html.md", ".md", ".html.erb", ".erb", "")


class Middleman(Site):
    name = "middleman"
    title = "Middleman"
    settings_files = (_TEMPLATE_SETTINGS, "config.rb")
    has_lazy_fences = True
    signs_of_includes = (r"<%=\s*+partial",)
    page_endings = (".erb", ".html.md")
    starts_links_at_root = True
    image_folder = "images"

    @classmethod
    def configured(cls, files: Files, root: str, settings_file: str) -> Self | None:
        folder = joined(root, "source")
        # Other Ruby programs have a config.rb too.
        if not files.exists(folder):
            return None
        host = text_setting(settings_in(files, joined(root, _TEMPLATE_SETTINGS)), "host")
        url = f"https://{host}" if host and "://" not in host else host
        generates_pages = re.search(r"\b(?:proxy|redirect)\b", files.text(joined(root, "config.rb"))) is not None
        return cls(root, folder, url, generates_pages=generates_pages)

    def other_spellings(self, path: str) -> Iterator[str]:
        # It builds hosts.csv from hosts.csv.erb.
        if self.is_known:
            yield f"{path}.erb"

    def anchors(self, headings: Sequence[Heading]) -> Iterator[Anchors]:
        yield _template_anchors(headings, with_numbers=self.is_known)
        # kramdown drops a heading's number. Tried on any page, that would hide links that broke when a step got one.
        if self.is_known:
            yield numbered(headings, _kramdown_anchor)

    def marks(self, page: Page) -> Iterator[Mark]:
        for found in page.find(ERB_TAG, "<%"):
            partial = re.match(_PARTIAL, found[0])
            is_in_code = page.is_in_code_block(found.start())
            if partial:
                yield Directive(self.name, "partial", partial["path"], *found.span(), is_certain=not is_in_code)
            elif self.is_known and (found[0].startswith("<%#") or (is_in_code and page.stands_alone(*found.span()))):
                yield Tag(*found.span())

    def locations(self, directive: Directive, origin: Origin, files: Files) -> Locations:
        folder, name = posixpath.split(directive.path)
        stems = [joined(folder, f"_{name}"), directive.path]
        starts = [self.folder, joined(self.folder, "partials"), joined(self.folder, "layouts")]
        if not directive.path.startswith("/"):
            starts.insert(0, origin.page_folder)
        return Locations([joined(start, stem + end) for start in starts for stem in stems for end in _PARTIAL_ENDINGS])


def _kramdown_anchor(heading: Heading) -> str:
    from_first_letter = re.sub(r"^[^a-zA-Z]+", "", heading.title)
    return re.sub(r"[^a-zA-Z0-9 -]", "", from_first_letter).replace(" ", "-").lower() or "section"


def _template_anchors(headings: Sequence[Heading], with_numbers: bool) -> Anchors:
    """The GOV.UK template tells a repeat apart by its parent's anchor, and only then by a number."""
    repeats: Counter[str] = Counter()
    above: dict[int, str] = {}
    for index, heading in enumerate(headings):
        # It starts from the heading's HTML, in which an apostrophe is &#39;.
        escaped = html.escape(heading.title).replace("&#x27;", "&#39;")
        anchor = re.sub("[^0-9a-z]+", "-", escaped.lower()).strip("-")
        above = {level: outer for level, outer in above.items() if level < heading.level}
        if repeats[anchor] and above:
            anchor = f"{above[max(above)][:_LONGEST_PREFIX]}-{anchor}"
        repeats[anchor] += 1
        if repeats[anchor] == 1:
            yield anchor, index
        elif with_numbers:
            # It counts from 2, so elsewhere the fix-2 of a deleted section would lead to fix-1.
            anchor = f"{anchor}-{repeats[anchor]}"
            yield anchor, index
        above[heading.level] = anchor

"""The sections that earlier releases found in a page. Citations that they gave must keep naming the same words.

0.1 read every page as plain CommonMark. 0.2 kept those anchors, and added headings that only a dialect reveals.
It knew tags by their shape alone, so it took a `#` inside a comment or a code tag for a heading.
"""

import re
from typing import NamedTuple

from runbook_gateway.documents.markdown.blocks import Markdown
from runbook_gateway.documents.markdown.headings import commonmark_headings, headings_of
from runbook_gateway.documents.markdown.sections import Section, anchors_after, sections_of
from runbook_gateway.generators.anchors import Heading, Numbering, slug
from runbook_gateway.generators.marks import Directive, Mark, Rewrite, Tag
from runbook_gateway.generators.site import Site

_HUGO_REF = r"""\{\{[<%] *(?:rel)?ref +(?:path=)?["'`]?([^"'`\s{}]{1,500})["'`]? *[>%]\}\}"""
# 0.2 passed over these lines on any site, so that a rule under one made no heading of it.
_LINE_PASSED_OVER = (
    r"""(?m)^[ \t>]*+(-++8<-++[ \t]++["'][^{\n]*+|\{![^{}\n]++\}|\{\{ *+#include [^{}\n]++\}\}"""
    r"|\[!(?i:include) *+\[[^\]{\n]*+\]\([^){\n]*+\)\])[ \t]*+$"
)
# As in {#undo}. Punctuation other than this made it a part of the title.
_SIMPLE_ID = r"[\w:.-]++"


class Earlier(NamedTuple):
    # By anchor, what a citation covers. A section that starts in the front matter has a negative offset.
    cited: dict[str, Section]
    # By where a heading starts, the anchor that readings gave it.
    anchors: dict[int, str]
    # By the same, its ID or else its title, as they were read then.
    wanted: dict[int, str]


def earlier_sections(markdown: Markdown, headings: list[Heading], page_title: str | None, shown_above: str) -> Earlier:
    """`shown_above` is front matter that plain CommonMark takes for text."""
    length = len(markdown.body)
    plain_headings = _in_0_1(markdown, headings, shown_above)
    numbering = Numbering()
    plain = sections_of(plain_headings, [numbering.take(slug(heading.shown)) for heading in plain_headings], length)

    later_headings = _in_0_2(markdown, headings, page_title)
    anchors = anchors_after(
        later_headings,
        given={section.start: section.anchor for section in plain},
        taken=[section.anchor for section in plain],
        is_unchanged=lambda heading: not heading.custom_id and heading.title == heading.shown.strip(),
    )
    later = sections_of(later_headings, anchors, length)
    return Earlier(
        cited={section.anchor: section for section in (*later, *plain)},
        anchors={section.start: section.anchor for section in (*plain, *later)},
        wanted={heading.start: heading.custom_id or heading.title for heading in later_headings},
    )


def _in_0_1(markdown: Markdown, headings: list[Heading], shown_above: str) -> list[Heading]:
    if markdown.dialect in ("mdx", "erb"):
        # It did not serve these.
        return []
    if markdown.is_commonmark and not shown_above and not _hugo_refs(markdown.body):
        return [heading for heading in headings if not heading.is_html]
    text = shown_above + markdown.body
    found = commonmark_headings(Markdown(text, site=Site(), marks=_hugo_refs(text), commonmark_only=True))
    return [heading._replace(start=heading.start - len(shown_above)) for heading in found]


def _in_0_2(markdown: Markdown, headings: list[Heading], page_title: str | None) -> list[Heading]:
    body = markdown.body
    if markdown.marks and not markdown.site.reads_md_as_mdx and _move_no_heading(markdown):
        return headings_of(markdown, page_title, earlier_id=_SIMPLE_ID)
    lines = re.finditer(_LINE_PASSED_OVER, body) if any(sign in body for sign in ("8<-", "{", "[!")) else ()
    marks: list[Mark] = [*_hugo_refs(body), *(Tag(*line.span(1)) for line in lines)]
    if marks or markdown.marks or markdown.site.reads_md_as_mdx:
        markdown = Markdown(body, markdown.dialect, Site(), marks=sorted(marks, key=lambda mark: mark.start))
    elif "{" not in body:
        return headings
    return headings_of(markdown, page_title, earlier_id=_SIMPLE_ID)


def _move_no_heading(markdown: Markdown) -> bool:
    """Whether its marks are only includes and links of one line, outside any heading. It is then not parsed again."""
    for mark in markdown.marks:
        is_include_or_link = isinstance(mark, Directive) or (isinstance(mark, Tag) and mark.target is not None)
        if not is_include_or_link or "\n" in markdown.body[mark.start : mark.end]:
            return False
    has_rule_under_text = re.search(r"[^\n]\n[ >]*+[=-]++ *+(?!.)", markdown.body)
    headings = (block for block in markdown.blocks if block.kind == "heading")
    return not has_rule_under_text and all(block.source == block.written for block in headings)


def _hugo_refs(text: str) -> list[Rewrite]:
    """Both put these words in the place of a Hugo `ref`, also in a heading."""
    refs = re.finditer(_HUGO_REF, text) if "{{" in text else ()
    return [Rewrite(*ref.span(), f"hugo-ref:{number};") for number, ref in enumerate(refs)]

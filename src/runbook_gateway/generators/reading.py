"""Reading a page as its site does: the marks that count, and the files that it includes."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

from runbook_gateway.generators.marks import CodeTag, Directive, Mark, Tag
from runbook_gateway.generators.page import Page, Stretches
from runbook_gateway.generators.site import Site
from runbook_gateway.generators.unknown_tags import ANY_SHAPE, files_named_in_tags

_MAX_UNKNOWN = 1000


def marks_in(page: Page, site: Site) -> list[Mark]:
    """Gives them in the order of the text. None lies inside another, except inside a code tag."""
    found = [*site.marks(page), *_comments_inside_html(page), *_misread_fences(page, site)]
    if not found:
        return []
    comments = Stretches((start + 1, end) for start, end in page.html_comments)
    marks: list[Mark] = []
    code: CodeTag | None = None
    position = 0
    # Of two that start together, a label takes no room, and goes first.
    for mark in sorted(found, key=lambda mark: (mark.start, mark.end > mark.start)):
        if code and mark.start >= code.code_end:
            position = max(position, code.end)
            code = None
        is_inside_another = mark.start < position or (code and (isinstance(mark, CodeTag) or mark.end > code.code_end))
        if is_inside_another or mark.start in comments:
            continue
        position = mark.end
        if isinstance(mark, CodeTag):
            code = mark
            position = mark.code_start
        elif isinstance(mark, Directive):
            is_in_code = code is not None or page.is_in_code_block(mark.start)
            is_certain = mark.is_certain and not page.may_be_example(mark.start)
            mark = replace(mark, is_in_code=is_in_code, is_certain=is_certain)
        marks.append(mark)
    return marks


def _comments_inside_html(page: Page) -> Iterator[Tag]:
    """Markdown ends a block of HTML at a blank line, even in a comment, but a browser goes on hiding what follows."""
    for start, end in page.html_comments if page.has("<!--") else ():
        comment = page.text[start:end]
        line_above = page.text[max(0, start - 200) : start].rstrip(" \t").removesuffix("\n").rpartition("\n")[2]
        if "\n\n" in comment and comment.endswith("-->") and line_above.lstrip().startswith("<"):
            yield Tag(start, end)


def _misread_fences(page: Page, site: Site) -> Iterator[CodeTag]:
    """Finds the code blocks that the site shows whole, but that CommonMark would miss or cut short."""
    is_lazy = site.generator.has_lazy_fences
    if not page.has(" ```") or not (is_lazy or page.has("{%") or page.has(": ```")):
        return
    for fence in page.fences:
        starts_definition = page.text[page.line_start(fence.start) : fence.start].strip() == ":"
        lines = page.lines_left_of(fence)
        # A template's tags are gone before the Markdown is read.
        goes_on = lines and (is_lazy or all(line.startswith("{%") for line in lines))
        if not fence.holds_markdown and (starts_definition or goes_on):
            yield fence.as_code_tag()


def may_have_directives(text: str, site: Site) -> bool:
    """Most pages have none, which this one search tells."""
    return re.search("|".join([ANY_SHAPE, *site.signs_of_includes]), "\n" + text) is not None


def directives_in(page: Page, site: Site) -> tuple[Directive, ...]:
    """Gives the includes, and the tags that we do not know but that may name a file, in the order of the text."""
    suspects = list(islice(files_named_in_tags(page), _MAX_UNKNOWN))
    may_include = site.signs_of_includes and re.search("|".join(site.signs_of_includes), "\n" + page.text)
    if not suspects and not may_include:
        return ()
    marks = marks_in(page, site)
    known = Stretches((mark.start, mark.end) for mark in marks if not isinstance(mark, CodeTag))
    directives = [mark for mark in marks if isinstance(mark, Directive)]
    directives += (suspect for suspect in suspects if suspect.start not in known)
    return tuple(sorted(directives, key=lambda directive: directive.start))

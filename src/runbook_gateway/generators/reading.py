"""Reading a page as its site does: the marks that count, and the files that it includes."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

from runbook_gateway.generators.marks import CodeTag, Directive, Mark, Tag
from runbook_gateway.generators.page import ITEM_MARGIN, Page, Stretches
from runbook_gateway.generators.parts import is_surely_text_file, may_be_text_file
from runbook_gateway.generators.site import Site

# The shapes that includes have in the generators that we know, and so probably in the others.
_TAG_SHAPES = (
    # As in {% name … %}, {{ name(…) }} and {!…!}; [!name[…](…)] and @[name](…); <%= … %> and <Component … />.
    r"\{(?:[%!]|\{(?! *+\$))[^{}]{1,1000}+\}++",
    r"(?:\[![\w-]++ *+|@)\[[^\]\n]{0,200}+\]\([^)\n]{1,500}+\)\]?",
    r"<(?:%=|[A-Z]\w*+\s|(?:include|snippet)\s)[^<>]{1,1000}+>",
    # A directive with its options, a container's line, and a fence with an attribute, as in ```sh file=drain.sh.
    r"(?:```|~~~|:::) *+\{.*+(?:\n[ \t]*+:[\w-]++:.*+){0,20}+",
    r":::.*+",
    r"(?:```|~~~)[\w -]{1,200}+=.*+",
    # A line that starts as <<< path, !include path, include::path[] and .. include:: path do.
    rf"\n{ITEM_MARGIN}(?:-++8<-++|<<<|[!@]++[a-z]|(?:\.\. )?[a-z][\w-]*+::).*+",
)
_WORD = r"""(?:(?P<key>[\w-]++)(?:=|: ++))?(?P<quote>["'])?(?P<word>[\w./@~+-]++)(?P<is_url>://\S*)?"""
# In these tags, and under these keys, a file's name is a caption or a destination.
_NOT_INCLUDING_TAGS = (
    r"(?i)\W*+(?![\w-]*include)"
    r"(?:[\w-]*(?:ref|link|button|card|figure|image|img|tab|download)"
    r"|(?:details|tip|note|info|warning|danger|caution|set|assign|if|elif|elsif|unless|for)\b)"
)
_NOT_INCLUDING_KEYS = ("title", "label", "caption", "name", "value", "alt", "text", "href", "to", "link", "url")
_MAX_UNKNOWN = 200


def marks_in(page: Page, site: Site) -> list[Mark]:
    """Gives them in the order of the text. None lies inside another, except inside a code tag."""
    found = [*site.marks(page), *_comments_inside_html(page)]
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


def directives_in(page: Page, site: Site) -> tuple[Directive, ...]:
    """Gives the includes, and the tags that we do not know but that may name a file, in the order of the text."""
    marks = marks_in(page, site)
    directives = [mark for mark in marks if isinstance(mark, Directive)]
    unknown = list(islice(_unknown_directives(page, marks), _MAX_UNKNOWN))
    if unknown:
        directives = sorted([*directives, *unknown], key=lambda directive: directive.start)
    return tuple(directives)


def _unknown_directives(page: Page, marks: list[Mark]) -> Iterator[Directive]:
    passed_over = None
    for shape in re.finditer("|".join(_TAG_SHAPES), "\n" + page.text):
        if ("." not in shape[0] and "/" not in shape[0]) or re.match(_NOT_INCLUDING_TAGS, shape[0]):
            continue
        tag_start = shape.end() - 1 - len(shape[0].lstrip("\n\t >"))
        for found in filter(_may_name_a_file, re.finditer(_WORD, shape[0])):
            start, end = (shape.start() - 1 + offset for offset in found.span("word"))
            passed_over = passed_over or (
                Stretches((mark.start, mark.end) for mark in marks),
                Stretches(page.html_comments),
            )
            # Among other code on its line, a tag is more likely another program's template.
            is_among_code = page.is_in_code_block(start) and not page.stands_alone(tag_start, shape.end() - 1)
            if not is_among_code and not page.may_be_example(start) and not any(start in some for some in passed_over):
                yield Directive(None, "", found["word"], start, end, is_certain=False)


def _may_name_a_file(found: re.Match[str]) -> bool:
    word = found["word"]
    if found["is_url"] or found["key"] in _NOT_INCLUDING_KEYS or not may_be_text_file(word):
        return False
    # A variable such as page.title looks like a file too.
    return bool(found["quote"]) or "/" in word or is_surely_text_file(word)

"""Tags that may include a file although no generator here knows them, found by their shape alone."""

import re
from collections.abc import Iterator

from runbook_gateway.generators.marks import Directive
from runbook_gateway.generators.page import Page, Stretches
from runbook_gateway.generators.parts import is_surely_text_file, may_be_text_file

# After a fence: a directive with its options, or an attribute, as in ```sh file=drain.sh.
_AFTER_FENCE = r"(?: *+\{.*+(?:\n[ \t]*+:[\w-]++:.*+){0,20}+|[\w -]{1,200}+=.*+)"
# These are the shapes that includes have in the generators that we know, and so probably in the others.
# Every page is searched at start-up, which is several times quicker if each starts with a plain character.
_SHAPES = (
    # As in {% name … %}, {!…!} and {{ name("…") }}, but not a plain variable such as {{ page.title }}.
    r"\{(?:[%!]|\{(?!-? *+[\w.$]++ *+[-|}]))[^{}]{1,1000}+\}++",
    # As in [!name[…](…)] and @[name](…).
    r"\[![\w-]++ *+\[[^\]\n]{0,200}+\]\([^)\n]{1,500}+\)\]?",
    r"@\[[^\]\n]{0,200}+\]\([^)\n]{1,500}+\)",
    # As in <%= … %>, <Component … /> and <<< path.
    r"<(?:(?:%=|[A-Z]\w*+\s|include\s|snippet\s)[^<>]{1,1000}+>|<< .*+)",
    rf"```{_AFTER_FENCE}",
    rf"~~~{_AFTER_FENCE}",
    rf":::(?:{_AFTER_FENCE}|.*+)",
    # A line that starts as !include path, include::path[] and .. include:: path do.
    r"\n *+(?:-++8<-|[!@]++[a-z]|(?:\.\. )?[a-z]++::).*+",
)
ANY_SHAPE = "|".join(_SHAPES)
_WORD = r"""(?:(?P<key>[\w-]++)(?:=|: ++))?(?P<quote>["'])?(?P<word>[\w./@~+-]++)(?P<is_url>://\S*)?"""
# In these tags, and under these keys, a file's name is a caption, a destination or a variable's value.
_NOT_INCLUDING_TAGS = (
    r"(?i)\W*+(?![\w-]*include)(?:[\w-]*(?:ref|link|button|card|figure|image|img|tabs?\b|tab-?item|download)"
    r"|(?:details|dropdown|admonition|tip|note|info|warning|danger|caution|set|assign|if|elif|elsif|unless|for)\b)"
)
_NOT_INCLUDING_KEYS = ("title", "label", "caption", "value", "alt", "text", "href", "to", "link", "url")


def files_named_in_tags(page: Page) -> Iterator[Directive]:
    """Gives a directive for each word in a tag that looks like a text file's path, whether we know the tag or not."""
    comments = None
    # The line break lets the first line be found like any other, and shifts each offset by one.
    for shape in re.finditer(ANY_SHAPE, "\n" + page.text):
        tag = shape[0].lstrip()
        if ("." not in tag and "/" not in tag) or re.match(_NOT_INCLUDING_TAGS, tag):
            continue
        tag_end = shape.end() - 1
        tag_start = tag_end - len(tag)
        for found in filter(_may_name_a_file, re.finditer(_WORD, tag)):
            start = tag_start + found.start("word")
            comments = comments or Stretches(page.html_comments)
            # Only a tag of a template is run inside code. Among other code on its line, it is another program's.
            is_run = tag.startswith(("{", "-", "!", "..")) and page.stands_alone(tag_start, tag_end)
            is_only_code = page.is_in_code_block(tag_start) and not is_run
            if not is_only_code and not page.may_be_example(start) and start not in comments:
                yield Directive(None, "", found["word"], start, tag_start + found.end("word"), is_certain=False)


def _may_name_a_file(found: re.Match[str]) -> bool:
    word = found["word"]
    if found["is_url"] or found["key"] in _NOT_INCLUDING_KEYS or ("." not in word and "/" not in word):
        return False
    # A variable such as page.title looks like a file too.
    return may_be_text_file(word) and bool(found["quote"] or "/" in word or is_surely_text_file(word))

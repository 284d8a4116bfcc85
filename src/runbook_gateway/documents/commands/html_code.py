"""The code in `<pre>` and `<code>`, as a browser shows it."""

import html
import re
from collections.abc import Iterator
from typing import NamedTuple

HINT = re.compile(r"(?i)<(?:pre|code)\b")
# A comment is matched too, so that the code inside one is passed over.
_ELEMENT = re.compile(
    r"""<!--.*?(?:-->|\Z)
      | <(?P<tag>pre|code)(?P<attributes>\s[^<>]*+)?> (?P<content>.*?) (?P<end></(?P=tag)\s*>|\Z)""",
    re.DOTALL | re.IGNORECASE | re.VERBOSE,
)
_LANGUAGE = re.compile(r"""\b(?:language-|lang-|lang=["']?)([\w-]+)""")
_LINE_BREAK = re.compile(r"(?i)<br\s*/?>\n?")
# Any other tag is more likely a placeholder, such as `<pod>`.
_FORMATTING = re.compile(
    r"(?i)</?(?:code|span|a|b|i|u|em|strong|var|kbd|samp|mark|font|wbr)(?:\s+\w[\w-]*=[^<>]*+)?/?>"
)


class HtmlCode(NamedTuple):
    code: str
    language: str
    is_block: bool


def code_in_html(markup: str) -> Iterator[HtmlCode]:
    for element in _ELEMENT.finditer(markup):
        if not element["tag"] or not element["end"]:
            continue
        content = element["content"]
        is_block = element["tag"].lower() == "pre"
        language = _LANGUAGE.search((element["attributes"] or "") + "".join(re.findall(r"^\s*<code[^<>]*>", content)))
        if not is_block:
            content = " ".join(content.split())
        code = html.unescape(_FORMATTING.sub("", _LINE_BREAK.sub("\n", content)))
        yield HtmlCode(code, language[1].lower() if language else "", is_block)

"""Patterns for what docs sites add to Markdown and a reader never sees: imports, components, tags and directives."""

import re
from functools import cache

from runbook_gateway.documents.dialects import Dialect

# Each stops at the next opening of its kind, so that unclosed ones cannot make the search quadratic.
_ERB_TAG = r"<%(?:[^%<]++|%(?!>)|<(?!%))*+%>"
_LIQUID_TAG = r"\{%(?:[^%{]++|%(?!\})|\{(?!%))*+%\}"
_SHORTCODE = r"\{\{[<%][^{}]*+(?<=[>%])\}\}"
_MDX_COMMENT = r"\{/\*(?:[^*{]++|\*(?!/)|\{(?!/\*))*+\*/\}"
_SNIPPET = r"-+8<-+[ \t]+[\"'][^\n]*+"
_SNIPPET_LIST = r"-+8<-+[ \t]*+\n(?:(?![ \t]*-+8<)[^\n]*+\n){1,50}+[ \t]*+-+8<-+"
# As markdown-include, mdBook and DocFX write it.
_FILE_INCLUDE = r"\{![^{}\n]++(?<=!)\}|\{\{ *+#include [^{}\n]++\}\}|\[!(?i:include) *+\[[^\]\n]*+\]\([^)\n]*+\)\]"

_BRACES = r"\{[^{}]*+\}"
for _ in range(4):
    _BRACES = rf"\{{(?:[^{{}}]++|{_BRACES})*+\}}"
_JSX_ATTRIBUTES = rf"""(?:\s(?:[^<>{{}}"']++|"[^"]*+"|'[^']*+'|{_BRACES})*+)?/?>"""
_COMPONENT = rf"</?(?:[A-Z][\w.]*+{_JSX_ATTRIBUTES}|>)"

_TEMPLATE_TAGS = [_LIQUID_TAG, _SHORTCODE]
_TAGS: dict[Dialect, list[str]] = {
    "mdx": [_COMPONENT, _MDX_COMMENT, *_TEMPLATE_TAGS],
    "erb": [_ERB_TAG, *_TEMPLATE_TAGS],
}

# As in {#undo}, {: #undo .wide}, { .wide data-label="Undo" }, and MDX's \{#undo} and {/* #undo */}.
_ATTRIBUTE = r"""(?:[#.][\w:.-]++|[\w-]++=(?:"[^"\n]*+"|'[^'\n]*+'|[^\s{}]++))"""
ATTRIBUTE_LIST = rf"\\?\{{(?::|/\*)?(?: *+{_ATTRIBUTE})++ *+(?:\*/)?\\?\}}"
_ATTRIBUTE_ID = re.compile(r"[{: ]#([\w:.-]{1,200})")

HTML_TAGS_LINE = re.compile(rf"(?:</?[a-z][\w-]*+{_JSX_ATTRIBUTES}[ \t]*+)++$", re.MULTILINE)
# An import or export runs to the next blank line.
MODULE_LINES = re.compile(
    r"""(?:import\s(?:[\w\s{},*$]{1,2000}\sfrom\s*)?["']|export\ (?:const|let|default|function|\{|\*))
        .*+(?:\n(?![ \t]*+(?:$|```|\#)).++)*+""",
    re.MULTILINE | re.VERBOSE,
)
# Docusaurus reads .md files as MDX too.
_SIGN_OF_MDX = re.compile(
    r"""\A\s*+import\ [\w {},]+\ from\ ["']
      | ^import\ [\w {},]+\ from\ ["'](?:@(?:theme|site|docusaurus|astrojs)/|[^"'\n]*\.mdx?["'])
      | ^[ ]*+<TabItem\b""",
    re.MULTILINE | re.VERBOSE,
)
_INCLUDE_TAG = r"\{%-?\s*+include[^{}]*+\}"
# A page's own title, in the template languages of Middleman, Docusaurus, Jekyll, MkDocs and Hugo.
TITLE_TAG = re.compile(
    r"""<%=\ *(?:current_page\.)?(?:data\.)?title\ *-?%>
      | \{\ *(?:props\.)?(?i:frontmatter|metadata)\.title\ *\}
      | \{\{-?\ *(?:\.Title|\$?(?:(?:page|meta|frontmatter)\.)*title)\ *-?\}\}
      | \{\{[<%]\ *param\ +"?title"?\ *[>%]\}\}""",
    re.VERBOSE,
)


def syntax_of(body: str, dialect: Dialect) -> Dialect:
    """The dialect that a body is to be parsed in."""
    if dialect in ("mdx", "erb"):
        return dialect
    if "import " in body or "<TabItem" in body:
        sign = _SIGN_OF_MDX.search(body)
        # After an odd number of fences, it is an example in a code block.
        if sign and body.count("```", 0, sign.start()) % 2 == 0:
            return "mdx"
    return "markdown"


@cache
def tag_pattern(dialect: Dialect) -> re.Pattern[str]:
    return re.compile("|".join(_TAGS.get(dialect, _TEMPLATE_TAGS)))


@cache
def markup_line_pattern(dialect: Dialect) -> re.Pattern[str]:
    """Matches from a line's first character, if that line holds only markup. A tag may run over several lines."""
    tags = rf"(?:(?:{tag_pattern(dialect).pattern})[ \t]*+)++"
    # The fences of a container, as in `:::warning` and `///`.
    fence = r"(?::{3,}+|/{3,}+)[ \t]*+[\w-]*+"
    directives = [tags, fence, _SNIPPET, _SNIPPET_LIST, _FILE_INCLUDE, ATTRIBUTE_LIST]
    return re.compile(rf"(?:{'|'.join(directives)})[ \t]*+$", re.MULTILINE)


@cache
def _directive_in_code_pattern(dialect: Dialect) -> re.Pattern[str]:
    directives = [_SNIPPET, _SNIPPET_LIST, _FILE_INCLUDE, _INCLUDE_TAG, _SHORTCODE]
    if dialect == "erb":
        directives.append(_ERB_TAG)
    return re.compile(rf"^[ \t]*+(?:{'|'.join(directives)})[ \t]*+$", re.MULTILINE)


def without_directives(code: str, dialect: Dialect) -> str:
    """Code with each line emptied that the site replaces, such as an include."""
    if not any(hint in code for hint in ("8<", "%", "{{", "{!", "[!")):
        return code
    return _directive_in_code_pattern(dialect).sub(lambda found: "\n" * found[0].count("\n"), code)


def id_in(attribute_list: str) -> str | None:
    found = _ATTRIBUTE_ID.search(attribute_list)
    return found[1] if found else None

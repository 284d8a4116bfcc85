"""Patterns for what docs sites add to Markdown and a reader never sees: imports, components and tags.

These go by shape alone. What a tag means is for its generator's module to say.
"""

import re
from functools import cache

from runbook_gateway.documents.dialects import Dialect
from runbook_gateway.documents.markdown.stand_ins import SILENT
from runbook_gateway.generators.page import Page
from runbook_gateway.generators.site import Site
from runbook_gateway.generators.tags import ERB_TAG, LIQUID_TAG, MDX_COMMENT, SHORTCODE

_BRACES = r"\{[^{}]*+\}"
for _ in range(4):
    _BRACES = rf"\{{(?:[^{{}}]++|{_BRACES})*+\}}"
_JSX_ATTRIBUTES = rf"""(?:\s(?:[^<>{{}}"']++|"[^"]*+"|'[^']*+'|{_BRACES})*+)?/?>"""
_COMPONENT = rf"</?(?:[A-Z][\w.]*+{_JSX_ATTRIBUTES}|>)"

_TEMPLATE_TAGS = [LIQUID_TAG, SHORTCODE]
_TAGS: dict[Dialect, list[str]] = {
    "mdx": [_COMPONENT, MDX_COMMENT, *_TEMPLATE_TAGS],
    "erb": [ERB_TAG, *_TEMPLATE_TAGS],
}

# An ID may hold any punctuation, as in {#1.-check-(fast)}.
ANY_ID = r"(?:[^\s{}\\*]|\\(?!\})|\*(?!/))++"


def attribute_list(an_id: str = ANY_ID) -> str:
    """Matches {#undo}, {: #undo .wide}, { .wide data-label="Undo" }, and MDX's \\{#undo} and {/* #undo */}."""
    attribute = rf"""(?:#{an_id}|\.[\w:.-]++|[\w-]++=(?:"[^"\n]*+"|'[^'\n]*+'|[^\s{{}}]++))"""
    return rf"\\?\{{(?::|/\*)?(?: *+{attribute})++ *+(?:\*/)?\\?\}}"


HTML_TAGS_LINE = rf"(?m)(?:</?[a-z][\w-]*+{_JSX_ATTRIBUTES}[ \t]*+)++$"
# An import or export runs to the next blank line.
MODULE_LINES = r"""(?mx)(?:import\s(?:[\w\s{},*$]{1,2000}\sfrom\s*)?["']|export\ (?:const|let|default|function|\{|\*))
        .*+(?:\n(?![ \t]*+(?:$|```|\#)).++)*+"""
# Docusaurus reads .md files as MDX too.
_SIGN_OF_MDX = r"""(?mx)\A\s*+import\ [\w {},]+\ from\ ["']
      | ^import\ [\w {},]+\ from\ ["'](?:@(?:theme|site|docusaurus|astrojs)/|[^"'\n]*\.mdx?["'])
      | ^[ ]*+<TabItem\b"""
# A page's own title, in the template languages of Middleman, Docusaurus, Jekyll, MkDocs and Hugo.
TITLE_TAG = re.compile(
    r"""<%=\ *(?:current_page\.)?(?:data\.)?title\ *-?%>
      | \{\ *(?:props\.)?(?i:frontmatter|metadata)\.title\ *\}
      | \{\{-?\ *(?:\.Title|\$?(?:(?:page|meta|frontmatter)\.)*title)\ *-?\}\}
      | \{\{[<%]\ *param\ +"?title"?\ *[>%]\}\}""",
    re.VERBOSE,
)


def page_of(body: str, dialect: Dialect, site: Site) -> Page:
    is_mdx = dialect == "mdx" or (dialect != "erb" and (site.reads_md_as_mdx or _has_sign_of_mdx(body)))
    return Page(body, site.holds_markdown, is_mdx)


def _has_sign_of_mdx(body: str) -> bool:
    if not body.lstrip().startswith("import ") and "\nimport " not in body and "<TabItem" not in body:
        return False
    sign = re.search(_SIGN_OF_MDX, body)
    return sign is not None and not Page(body, is_mdx=True).is_in_code_block(sign.end() - 1)


@cache
def tag_pattern(dialect: Dialect) -> re.Pattern[str]:
    return re.compile("|".join(_TAGS.get(dialect, _TEMPLATE_TAGS)))


@cache
def markup_line_pattern(dialect: Dialect) -> re.Pattern[str]:
    """Matches from a line's first character, if that line holds only markup. A tag may run over several lines."""
    tags = rf"(?:(?:{SILENT}|{tag_pattern(dialect).pattern})[ \t]*+)++"
    # The fences of a container, as in `:::warning` and `///`.
    fence = r"(?::{3,}+|/{3,}+)[ \t]*+[\w-]*+"
    return re.compile(rf"(?:{tags}|{fence}|{attribute_list()})[ \t]*+$", re.MULTILINE)


def id_in(attributes: str) -> str | None:
    found = re.search(rf"[{{: ]#({ANY_ID})", attributes)
    return found[1].replace("\\", "")[:200] if found else None

"""Patterns for the tags of template languages, whatever they say.

Each stops at the next opening of its kind, so that unclosed ones cannot make a search quadratic.
"""

ERB_TAG = r"<%(?:[^%<]++|%(?!>)|<(?!%))*+%>"
LIQUID_TAG = r"\{%(?:[^%{]++|%(?!\})|\{(?!%))*+%\}"
SHORTCODE = r"\{\{[<%][^{}]*+(?<=[>%])\}\}"
MDX_COMMENT = r"\{/\*(?:[^*{]++|\*(?!/)|\{(?!/\*))*+\*/\}"

"""Filling in the Go templates that rules put in their links, such as `{{ $labels.job | toLower }}`.

Only a label and a few functions of it are understood. Any other template stays as it is, and nothing is ever run.
"""

import re
from collections.abc import Callable, Mapping
from urllib.parse import quote_plus

_TEMPLATE = re.compile(r"(?:\s+(?=\{\{- ))?\{\{-?([^{}]{1,200}?)-?\}\}")
_LABELS = r"(?:\$labels|\$externalLabels|\.Labels|\.ExternalLabels|\.CommonLabels)"
_LABEL = re.compile(rf"""{_LABELS}\.(\w+)|index\s+{_LABELS}\s+["`]([^"`]+)["`]""")
_FUNCTIONS: dict[str, Callable[[str], str]] = {
    "toLower": str.lower,
    "lower": str.lower,
    "toUpper": str.upper,
    "upper": str.upper,
    "title": lambda text: text[:1].upper() + text[1:],
    "urlquery": quote_plus,
    "urlQueryEscape": quote_plus,
    "stripPort": lambda text: re.sub(r":\d+\Z", "", text),
}


def filled(link: str, labels: Mapping[str, str]) -> str:
    def replacement(template: re.Match[str]) -> str:
        value = _evaluated(template[1], labels)
        return template[0] if value is None else value

    return _TEMPLATE.sub(replacement, link) if "{{" in link else link


def labels_used(link: str) -> set[str]:
    return {dotted or indexed for dotted, indexed in _LABEL.findall(link)}


def _evaluated(expression: str, labels: Mapping[str, str]) -> str | None:
    label = _LABEL.search(expression)
    if label is None:
        return None
    value = labels.get(label[1] or label[2])
    # `f (g x) | h` applies g, then f, then h.
    called = re.findall(r"[^\s()]+", expression[: label.start()])
    piped = re.findall(r"[^\s()|]+", expression[label.end() :])
    for name in [*reversed(called), *piped]:
        if value is None or name not in _FUNCTIONS:
            return None
        value = _FUNCTIONS[name](value)
    return value

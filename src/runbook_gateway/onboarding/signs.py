"""The signs that one page is a runbook."""

import posixpath
import re
from collections import defaultdict
from enum import IntEnum

from runbook_gateway.catalog.links.site_pages import page_of
from runbook_gateway.catalog.links.targets import Address
from runbook_gateway.documents.alerts.names import likely_headings, name_in_raw_heading, name_key
from runbook_gateway.documents.alerts.rules import AlertRule
from runbook_gateway.ids import is_index, page_name

RUNBOOK_WORD = re.compile(r"(?<![a-z])(?:(?:run|play)[-_ ]?books?|sops?|tsgs?)(?![a-z])", re.IGNORECASE)
TROUBLE_WORD = re.compile(r"troubleshoot|on-?call|incident[-_ ]response", re.IGNORECASE)
# A page about runbooks, such as add-runbook.md, or about the programs Ansible and SOPS.
_ABOUT_RUNBOOKS = re.compile(
    r"(?<![a-z])(?:add|adding|new|writ\w+|creat\w+|how|about|style|ansible|sops)(?![a-z])", re.IGNORECASE
)
_TEMPLATE = re.compile(r"_?(?:(?:run|play)book[-_ ])?template|example", re.IGNORECASE)
_BOILERPLATE = re.compile(
    r"readme|change-?log|changes|history|contributing|contributors|authors|maintainers|licen[cs]e|notice"
    r"|code[-_]of[-_]conduct|governance|agents|claude|gemini",
    re.IGNORECASE,
)
# In lower case, these could be runbooks.
_BOILERPLATE_IN_CAPITALS = ("SECURITY", "SUPPORT", "ADOPTERS", "USERS", "ROADMAP", "LICENSING", "DESIGN")
_RUNBOOK_HEADING = re.compile(
    r"\b(meaning|impact|symptom|diagnos|triage|investigat|mitigat|remediat|resolution|escalat|roll ?back)",
    re.IGNORECASE,
)
# A post-mortem has many of a runbook's headings.
_POST_MORTEM_HEADING = re.compile(r"\b(timeline|lessons learn|action items|what went well)", re.IGNORECASE)
_MIN_RUNBOOK_HEADINGS = 2
_ALERTS_KEY = re.compile(r"\A---\s*\n(?:(?!---).*\n){0,50}?alerts:")
# Shorter names, such as Down or Errors, are headings on any page.
_MIN_ALERT_NAME_CHARS = 8


class Sign(IntEnum):
    NONE = 0
    # It has a runbook's headings, or lies in a folder about trouble.
    LIKELY = 1
    # It is called a runbook, or an alert leads to it.
    SURE = 2


def is_boilerplate(path: str) -> bool:
    name = posixpath.basename(page_name(path))
    return _BOILERPLATE.fullmatch(name) is not None or name in _BOILERPLATE_IN_CAPITALS


def is_template(path: str) -> bool:
    """By its own name alone: a folder called `templates` may be the runbooks of a service of that name."""
    return _TEMPLATE.fullmatch(posixpath.basename(page_name(path))) is not None


class SignReader:
    def __init__(self, rules: list[AlertRule], pages: list[str]) -> None:
        self._alert_keys = {name_key(rule.name) for rule in rules}
        self._linked = _linked_pages(rules, pages)

    def sign_of(self, path: str, text: str) -> Sign:
        name = posixpath.basename(page_name(path))
        if path in self._linked or name_key(name) in self._alert_keys or _ALERTS_KEY.match(text):
            return Sign.SURE
        if RUNBOOK_WORD.search(name) and not _ABOUT_RUNBOOKS.search(name):
            return Sign.SURE
        headings = likely_headings(text)
        if not is_boilerplate(path) and self._is_about_alerts(headings):
            return Sign.SURE
        if TROUBLE_WORD.search(path) or _has_runbook_headings(headings):
            return Sign.LIKELY
        return Sign.NONE

    def _is_about_alerts(self, headings: set[str]) -> bool:
        if not self._alert_keys:
            return False
        keys = {name_key(name_in_raw_heading(heading)) for heading in headings}
        return any(len(key) >= _MIN_ALERT_NAME_CHARS for key in keys & self._alert_keys)


def _has_runbook_headings(headings: set[str]) -> bool:
    text = "\n".join(headings)
    kinds = {word.lower() for word in _RUNBOOK_HEADING.findall(text)}
    return len(kinds) >= _MIN_RUNBOOK_HEADINGS and not _POST_MORTEM_HEADING.search(text)


def _linked_pages(rules: list[AlertRule], pages: list[str]) -> set[str]:
    """For each rule's link, the page whose path ends most like it, unless several do."""
    by_ending = defaultdict(list)
    for path in pages:
        for ending in _endings(page_of(path)):
            by_ending[ending].append(path)

    linked = set()
    for link in {rule.filled_link({}) for rule in rules}:
        address = Address.parse(link) if link else None
        if address is None:
            continue
        for ending in _endings(page_of(address.path)):
            namesakes = by_ending.get(ending, [])
            # An index page is named after its folder, and one such word is weak evidence.
            if len(namesakes) == 1 and ("/" in ending or not is_index(namesakes[0])):
                linked.add(namesakes[0])
            if namesakes:
                break
    return linked


def _endings(page: str) -> list[str]:
    """Longest first: a/b/c, b/c and c."""
    parts = page.split("/")
    return ["/".join(parts[start:]) for start in range(len(parts)) if page]

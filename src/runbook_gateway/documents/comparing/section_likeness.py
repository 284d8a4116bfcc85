"""Judging, by their words alone, whether two sections are alike."""

import re

from rapidfuzz import fuzz

from runbook_gateway.documents.comparing.section_tree import Node

# Headings that mean something only under their parent, even where a page has just one of them.
GENERIC_TITLES = frozenset(
    """action actions background cause causes check checks cleanup context dashboards debugging description details
    diagnose diagnosis diagnostics escalate escalation example examples fix impact investigate investigation links
    meaning mitigate mitigation mitigations notes overview prerequisites prevention procedure recovery references
    remediation remedy resolution response rollback runbook severity solution solutions step steps summary symptom
    symptoms triage troubleshooting validation verification verify workaround""".split()
) | {"", "how to fix", "how to fix it", "next steps", "root cause", "see also", "what to do"}
# Such as DiskFull or KubeAPIDown.
ALERT_NAME = re.compile(r"\b(?=\w*?[a-z0-9][A-Z])[A-Z]\w*+")
_WORD = re.compile(r"[A-Z]?[^\W\dA-Z_]+|[A-Z]+(?![a-z])")
# Out of 100. How alike two texts must be, and how far ahead of the next best.
_SIMILAR = 60
_CLEAR_LEAD = 5
_COMPARED_CHARS = 2000


def is_alert(node: Node) -> bool:
    return ALERT_NAME.fullmatch(node.title) is not None


def describe_the_same(old: Node, new: Node) -> bool:
    """Two alerts can share their steps. Their names, and what they say about themselves, tell them apart."""
    old_words, new_words = ({word.lower() for word in _WORD.findall(node.title)} for node in (old, new))
    if not old_words.isdisjoint(new_words):
        return not old.own_text or not new.own_text or _similarity(old.own_words, new.own_words) >= _SIMILAR
    if old.own_text or new.own_text:
        return old.own_text == new.own_text
    return len(old.children) > 1


def _similarity(one: str, other: str) -> float:
    return fuzz.ratio(one[:_COMPARED_CHARS].split(), other[:_COMPARED_CHARS].split())


def clearly_closest(node: Node, others: list[Node]) -> Node | None:
    scores = {other: _similarity(node.whole_words, other.whole_words) for other in others}
    ranked = sorted(others, key=scores.__getitem__, reverse=True)
    if not ranked or scores[ranked[0]] < _SIMILAR:
        return None
    if len(ranked) > 1 and scores[ranked[0]] - scores[ranked[1]] < _CLEAR_LEAD:
        return None
    return ranked[0]

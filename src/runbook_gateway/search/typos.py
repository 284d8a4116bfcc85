"""Repairing a word that no runbook has."""

from rapidfuzz import process
from rapidfuzz.distance import OSA

from runbook_gateway.search.index import MIN_SPELLING_CHARS
from runbook_gateway.search.scope import Scope

_SHORT_WORD_CHARS = 5
_TWO_SLIPS_FROM_CHARS = 9


def repaired(scope: Scope, word: str) -> str:
    """The caller's commonest word that is a slip away and starts with the same letter, else the word itself."""
    if len(word) < MIN_SPELLING_CHARS or not word.isalpha():
        return word
    max_slips = 2 if len(word) >= _TWO_SLIPS_FROM_CHARS else 1
    known = scope.index.spellings_from(word[0])
    slips = {}
    for other, distance, _ in process.extract(word, known, scorer=OSA.distance, score_cutoff=max_slips, limit=None):
        if _may_be_meant(word, other):
            slips[other] = distance
    if not slips:
        return word

    holders = dict(zip(slips, scope.count_spellings(list(slips)), strict=True))
    visible = [other for other in slips if holders[other]]
    return min(visible, key=lambda other: (slips[other], -holders[other], other), default=word)


def _may_be_meant(typed: str, other: str) -> bool:
    """In a short word, a changed or added letter usually makes another word. A dropped or swapped one is a typo."""
    if len(typed) > _SHORT_WORD_CHARS:
        return True
    return len(other) > len(typed) or sorted(other) == sorted(typed)

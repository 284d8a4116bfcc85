"""From scores to an ordered list of runbooks, and how far to trust each. docs/search.md has the measurements."""

from typing import NamedTuple

import numpy as np

from runbook_gateway.catalog.state import Entry
from runbook_gateway.search.postings import Array
from runbook_gateway.search.request import Match, Request
from runbook_gateway.search.scope import Scope, Scores


class _Bars(NamedTuple):
    strong_evidence: float
    possible_score: float


_ALONE = _Bars(strong_evidence=0.5, possible_score=0.09)
# With rephrasings, a good score is seldom luck, and a poor one is seldom down to the choice of words.
_REPHRASED = _Bars(strong_evidence=0.45, possible_score=0.15)
# `strong` also needs a lead over the runner-up, as a share of its score.
_CLEAR_LEAD = 0.1
# From this many sections on, it needs that lead over the sections of its own page too, except for those near it.
_MANY_SECTIONS = 40
_NEAR_SECTIONS = 5
# Its place in `Entry.parts`.
_FIRST_HEADING = 1
# `possible` also needs this share of the best score.
_POSSIBLE_SHARE = 0.5


class Meaning(NamedTuple):
    """What an embedding model says of each runbook. It can change the order, but never makes a hit `strong`."""

    # To add to the keyword score.
    bonuses: Array
    is_related: Array
    is_possible: Array
    # The place in `Entry.parts` of its closest passage.
    parts: Array


class Ranked(NamedTuple):
    entry: Entry
    # The place in `Entry.parts` of its best section.
    part: int
    match: Match


def rank(scope: Scope, scores: Scores, meaning: Meaning | None, request: Request) -> list[Ranked]:
    by_keyword = scores.runbooks
    overall = by_keyword
    is_found = by_keyword > 0
    if meaning:
        overall = by_keyword + meaning.bonuses
        is_found |= meaning.is_related
    if request.service:
        is_in_service = scope.services == request.service
        by_keyword = by_keyword * is_in_service
        is_found &= is_in_service

    bars = _REPHRASED if request.rephrasings else _ALONE
    possible_score = max(bars.possible_score, _POSSIBLE_SHARE * by_keyword.max().item())
    ranked: list[Ranked] = []
    for runbook in _best(scope, overall, is_found, request.limit):
        sections = scores.sections[scope.sections_of(runbook)]
        part = int(sections.argmax())
        match: Match = "weak"
        if not ranked and _evidence(scope, by_keyword, runbook, sections) >= bars.strong_evidence:
            match = "strong"
        elif by_keyword.item(runbook) >= possible_score:
            match = "possible"
        elif meaning:
            part = meaning.parts.item(runbook)
            if meaning.is_possible[runbook]:
                match = "possible"
        ranked.append(Ranked(scope.entries[runbook], part, match))
    return ranked


def _best(scope: Scope, scores: Array, is_found: Array, limit: int) -> list[int]:
    found = is_found.nonzero()[0]
    if len(found) > limit:
        found_scores = scores[found]
        lowest = np.partition(found_scores, -limit)[-limit]
        found = found[found_scores >= lowest]
    order = np.lexsort((scope.places[found], -scores[found]))
    best: list[int] = found[order[:limit]].tolist()
    return best


def _evidence(scope: Scope, scores: Array, runbook: int, sections: Array) -> float:
    """How well it fits, raised by how far it is ahead. Zero unless it is clearly ahead."""
    score: float = scores.item(runbook)
    if not score:
        return 0
    # A copy of the page is no rival to it.
    is_rival = scope.text_hashes != scope.text_hashes[runbook]
    runner_up: float = (scores * is_rival).max().item()
    lead = min(1 - runner_up / score, _lead_within_page(sections))
    if lead < _CLEAR_LEAD:
        return 0
    # A long page has most words somewhere, so one section has to bear the match out.
    fit: float = (score + sections.max().item()) / 2
    return fit * (1 + lead)


def _lead_within_page(sections: Array) -> float:
    """A page of very many sections covers many problems, so its best section has rivals in the distant ones."""
    best = sections.argmax()
    # A match at the very top is one of the page as a whole.
    if len(sections) < _MANY_SECTIONS or best <= _FIRST_HEADING:
        return 1
    is_distant = abs(np.arange(len(sections)) - best) > _NEAR_SECTIONS
    return float(1 - sections[is_distant].max() / sections[best])

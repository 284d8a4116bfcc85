"""From scores to an ordered list of runbooks, and how far to trust each. docs/search.md has the measurements."""

from typing import NamedTuple

import numpy as np

from runbook_gateway.catalog.state import Entry
from runbook_gateway.search.keyword import Fit
from runbook_gateway.search.postings import Array
from runbook_gateway.search.request import Match, Request
from runbook_gateway.search.scope import Scope


class _Bars(NamedTuple):
    # `strong` needs this lead over the runner-up, as a share of its score, and this much fit, raised by that lead.
    strong_lead: float
    strong_evidence: float
    possible_score: float


_ALONE = _Bars(strong_lead=0.25, strong_evidence=0.42, possible_score=0.09)
# With rephrasings, a good score is seldom luck, and a poor one is seldom down to the choice of words.
_REPHRASED = _Bars(strong_lead=0.12, strong_evidence=0.4, possible_score=0.15)
# From this many sections on, it needs that lead over the sections of its own page too, except for those near it.
_MANY_SECTIONS = 40
_NEAR_SECTIONS = 5
# Its place in `Entry.parts`.
_FIRST_HEADING = 1
# `possible` also needs this share of the best score.
_POSSIBLE_SHARE = 0.5
# No score comes near this, so a runbook that has the query verbatim stands above all that do not.
_AHEAD_OF_ALL = 100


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
    # Where it has the query's message or identifier: `Verbatim.clue`.
    clue: int | str | None


def rank(scope: Scope, fit: Fit, meaning: Meaning | None, request: Request, is_wanted: Array) -> list[Ranked]:
    by_keyword = fit.scores.runbooks * is_wanted
    overall = by_keyword.astype(np.float64)
    is_found = by_keyword > 0
    if meaning:
        overall += meaning.bonuses
        is_found |= meaning.is_related & is_wanted
    verbatim = {found.runbook: found for found in fit.verbatim}
    if verbatim:
        overall[list(verbatim)] += _AHEAD_OF_ALL
        is_found[list(verbatim)] = True

    bars = _REPHRASED if request.rephrasings else _ALONE
    possible_score = max(bars.possible_score, _POSSIBLE_SHARE * by_keyword.max().item())
    ranked: list[Ranked] = []
    for runbook in scope.best(overall, is_found, request.limit):
        sections = fit.scores.sections[scope.sections_of(runbook)]
        quoted = verbatim.get(runbook)
        part = quoted.part if quoted else int(sections.argmax())
        match: Match = "weak"
        is_first = not ranked
        has_it_alone = is_first and _has_it_alone(scope, runbook, fit)
        if has_it_alone or (is_first and _is_clearly_best(scope, by_keyword, runbook, sections, bars)):
            match = "strong"
        elif quoted or by_keyword.item(runbook) >= possible_score:
            match = "possible"
        elif meaning:
            part = meaning.parts.item(runbook)
            if meaning.is_possible[runbook]:
                match = "possible"
        ranked.append(Ranked(scope.entries[runbook], part, match, quoted.clue if quoted else None))
    return ranked


def _has_it_alone(scope: Scope, runbook: int, fit: Fit) -> bool:
    """Whether only this runbook and its copies have the query's message or identifier."""
    texts = {scope.text_hashes[found.runbook] for found in fit.verbatim}
    return texts == {scope.text_hashes[runbook]}


def _is_clearly_best(scope: Scope, scores: Array, runbook: int, sections: Array, bars: _Bars) -> bool:
    """It has to be well ahead, and to fit well. The further ahead it is, the less fit it needs."""
    score: float = scores.item(runbook)
    if not score:
        return False
    # A copy of the page is no rival to it.
    is_rival = scope.text_hashes != scope.text_hashes[runbook]
    runner_up: float = (scores * is_rival).max().item()
    lead = min(1 - runner_up / score, _lead_within_page(sections))
    if lead < bars.strong_lead:
        return False
    # A long page has most words somewhere, so one section has to bear the match out.
    fit: float = (score + sections.max().item()) / 2
    return fit * (1 + lead) >= bars.strong_evidence


def _lead_within_page(sections: Array) -> float:
    """A page of very many sections covers many problems, so its best section has rivals in the distant ones."""
    best = sections.argmax()
    # A match at the very top is one of the page as a whole.
    if len(sections) < _MANY_SECTIONS or best <= _FIRST_HEADING:
        return 1
    is_distant = abs(np.arange(len(sections)) - best) > _NEAR_SECTIONS
    return float(1 - sections[is_distant].max() / sections[best])

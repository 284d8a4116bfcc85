"""Telling which of the files that are not searched, being invalid or in another format, may be a query's answer."""

from typing import NamedTuple
from weakref import WeakKeyDictionary

from runbook_gateway.catalog.catalog import Catalog
from runbook_gateway.catalog.state import Entry
from runbook_gateway.search.passages import name_words_of
from runbook_gateway.search.terms import terms_of
from runbook_gateway.search.weighing import Weighed
from runbook_gateway.search.words import words_of

# A word of a file's name counts fully towards these shares of a query's weight, and a word of its text by half.
_TEXT_WEIGHT = 0.5
_LIKELY_SHARE = 0.25
# Beside a strong hit, a file is only worth a warning if it could be that hit's equal.
_RIVAL_SHARE = 0.45


class _Terms(NamedTuple):
    of_name: frozenset[int]
    # These are the text's other terms. None stands for a text that could not be read.
    of_text: frozenset[int] | None


class Unsearched:
    def __init__(self) -> None:
        # By whole catalog. A caller's search only ever looks up the entries of that caller's own catalog.
        self._terms: WeakKeyDictionary[Catalog, dict[Entry, _Terms]] = WeakKeyDictionary()

    def is_ready(self, catalog: Catalog) -> bool:
        """Whether `likely_answers` has no text left to analyse."""
        return catalog.whole in self._terms or not _unsearched_in(catalog)

    def likely_answers(
        self, catalog: Catalog, service: str | None, phrasings: list[Weighed], is_answered: bool
    ) -> list[Entry]:
        """Gives the likeliest first."""
        entries = [entry for entry in _unsearched_in(catalog) if service in (None, entry.id.service)]
        if not entries:
            return []
        if catalog.whole not in self._terms:
            self._terms[catalog.whole] = {entry: _terms_of(entry) for entry in _unsearched_in(catalog.whole)}
        known = self._terms[catalog.whole]

        asked = {term for phrasing in phrasings for term in phrasing.terms}
        shares = {}
        for entry in entries:
            terms = known[entry]
            share = 0.0
            if terms.of_text or not asked.isdisjoint(terms.of_name):
                share = max(_share(phrasing, terms) for phrasing in phrasings)
            # While nothing else answers, a text that we have not seen cannot be ruled out.
            is_unknown = terms.of_text is None and not is_answered
            if is_unknown or share >= (_RIVAL_SHARE if is_answered else _LIKELY_SHARE):
                shares[entry] = share
        return sorted(shares, key=shares.__getitem__, reverse=True)


def _unsearched_in(catalog: Catalog) -> list[Entry]:
    return catalog.invalid + catalog.unsupported


def _terms_of(entry: Entry) -> _Terms:
    document = entry.document
    of_name = frozenset(terms_of(name_words_of(entry)))
    is_empty_file = any(problem.kind == "no-body" for problem in document.problems)
    if not document.body and not is_empty_file:
        return _Terms(of_name, None)
    return _Terms(of_name, frozenset(terms_of(words_of(document.body))) - of_name)


def _share(phrasing: Weighed, terms: _Terms) -> float:
    return phrasing.share_in(terms.of_name) + _TEXT_WEIGHT * phrasing.share_in(terms.of_text or ())

"""Telling whether a query asks for the whole of a page or for one part of it, by the page's name and headings.

"Certificate expired" asks for all of "Renew an expiring certificate", even if its last step repeats those words best.
"Restore a backup" asks for the section "Restore" of "Backups", even if the page's opening repeats them best.
"""

from statistics import fmean

from runbook_gateway.catalog.state import Entry
from runbook_gateway.documents.markdown.outline import Section
from runbook_gateway.search.keyword import Fit
from runbook_gateway.search.passages import name_words_of
from runbook_gateway.search.request import Focus
from runbook_gateway.search.terms import terms_of
from runbook_gateway.search.words import words_of

# These are shares of a query's weight. The page's name has to say this much for the whole page to be meant.
_NAMED_SHARE = 0.4
# Headings have to add this much to the name for their section to be meant.
_ADDED_SHARE = 0.12
# A longer page is seldom one procedure, so there a rephrasing that names the best section is enough.
_HANDBOOK_CHARS = 12_000
# On a page with more headings than this, the scores of its sections are left to decide.
_MAX_HEADINGS = 200


def focus_of(entry: Entry, match: int, fit: Fit) -> Focus:
    """`match` is an offset into the section that scored best."""
    outline = entry.document.outline
    names = set(terms_of(name_words_of(entry)))

    def mean_share(terms: set[int]) -> float:
        return fmean([phrasing.share_in(terms) for phrasing in fit.phrasings])

    def added_by(*sections: Section) -> set[int]:
        return set(terms_of(words_of(" ".join(section.title for section in sections)))) - names

    def is_asked_for(terms: set[int]) -> bool:
        # A rephrasing does not count here, as it may happen to name a later step.
        return fit.phrasings[0].share_in(terms) >= _ADDED_SHARE

    section = outline.section_at(match)
    if section:
        added = added_by(*outline.parents(section), section)
        is_handbook = len(entry.document.body) > _HANDBOOK_CHARS
        is_rephrased = any(phrasing.share_in(added) >= _ADDED_SHARE for phrasing in fit.phrasings)
        if is_asked_for(added) or (is_handbook and is_rephrased):
            return Focus(match, is_whole_page=False)
    is_at_top = section is None or section is outline.sections[0]
    is_named = mean_share(names) >= _NAMED_SHARE
    if (is_at_top or is_named) and len(outline.sections) <= _MAX_HEADINGS:
        asked_for = [other for other in outline.sections if is_asked_for(added_by(other))]
        if asked_for:
            best = max(asked_for, key=lambda other: mean_share(added_by(other)))
            return Focus(best.start, is_whole_page=False)
    return Focus(match, is_whole_page=is_named)

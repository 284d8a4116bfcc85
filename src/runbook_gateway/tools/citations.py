"""Following a citation back to its text, however the runbook has changed since."""

from dataclasses import dataclass
from itertools import takewhile
from typing import NamedTuple

from runbook_gateway.catalog.history import unavailable
from runbook_gateway.catalog.revisions import Past, Revision
from runbook_gateway.catalog.standing import standing_of
from runbook_gateway.catalog.state import Entry
from runbook_gateway.documents.document import Document
from runbook_gateway.documents.markdown.outline import Section
from runbook_gateway.errors import Refusal
from runbook_gateway.ids import Citation, id_for, nfc
from runbook_gateway.paths import relative_to
from runbook_gateway.tools.reading import find_section
from runbook_gateway.tools.revisions import Chosen, why_incomplete
from runbook_gateway.tools.view import CallerView


@dataclass(frozen=True)
class Withdrawn:
    fate: str
    commit: str | None
    replacement: Entry | None
    subject: str = "runbook"
    # The cited words, where they can still be shown.
    text: str | None = None

    @property
    def explanation(self) -> str:
        where = f" in commit {self.commit}" if self.commit else ""
        advice = f" Use {self.replacement.id} instead." if self.replacement else ""
        return f"The cited {self.subject} was {self.fate}{where}, and must not be followed.{advice}"


class _Sighting(NamedTuple):
    """A revision that a citation may mean, in the past of one file."""

    past: Past
    revision: Revision


def cited_section(document: Document, anchor: str | None) -> Section | None:
    """With the words that it had when it was cited, whichever version of the gateway read the page. Raises Refusal."""
    section = document.outline.cited(anchor) if anchor else None
    return section or find_section(document, anchor)


def locate(view: CallerView, citation: Citation) -> Chosen | Withdrawn:
    """The reviewed branch answers for its own revisions, whatever is checked out. Raises Refusal."""
    here: Chosen | Withdrawn | Refusal
    try:
        here = _locate_in(view, citation)
    except Refusal as refusal:
        here = refusal
    if isinstance(here, Chosen) and standing_of(here.entry).is_in_step:
        return here
    try:
        if view.reviewed:
            return _locate_in(view.reviewed, citation)
    except Refusal as refusal:
        # That branch knows the citation, or may, so it must not be called invented.
        if refusal.code in ("runbook_invalid", "history_unavailable") and isinstance(here, Refusal):
            raise
    if isinstance(here, Refusal):
        raise here
    return here


def _locate_in(view: CallerView, citation: Citation) -> Chosen | Withdrawn:
    holder = view.catalog.get(citation.id)
    if holder and holder.is_served and holder.document.digest == citation.digest:
        return Chosen(view, holder)
    sightings = _sightings(view, citation, holder)
    matching = [sighting for sighting in sightings if sighting.revision.summary.digest == citation.digest]
    if not matching:
        raise _not_found(view, citation, holder, [sighting.past for sighting in sightings])

    past, revision = _likeliest(matching, citation)
    if past.heir is None:
        return _deleted(view, past, citation, holder)
    if past.heir.is_retired:
        since_retired = list(takewhile(lambda newer: newer.summary.is_retired, past.revisions))
        return Withdrawn("retired", _commit_of(since_retired[-1]), view.catalog.replacement(past.heir))
    return Chosen(view, view.catalog.require_served(past.heir), revision)


def heir_of(view: CallerView, citation: Citation) -> Entry | Withdrawn:
    """What became of the runbook that once had the cited ID. Raises Refusal."""
    for past, _ in _sightings(view, citation, None):
        return past.heir or _deleted(view, past, citation, None)
    return view.catalog.find(*citation.id)


def _sightings(view: CallerView, citation: Citation, holder: Entry | None) -> list[_Sighting]:
    """Every visible revision that had the cited ID, or that belongs to the runbook which has it today."""
    sightings = []
    if view.catalog.can_see(citation.id.service):
        for past in view.history.pasts_of(citation.id):
            sightings += [_Sighting(past, revision) for revision in past.revisions if _had_id(revision, past, citation)]
    if holder:
        own = view.history.past(holder)
        sightings += [_Sighting(own, revision) for revision in own.revisions]
    return [sighting for sighting in sightings if view.can_see(sighting.revision)]


def _had_id(revision: Revision, past: Past, citation: Citation) -> bool:
    if revision.id.key == citation.id.key:
        return True
    if past.heir is None or revision.summary.digest != citation.digest:
        return False
    # Version 0.1 did not read a `service` in TOML or under a comment, so its citations have the ID that the path gives.
    source = past.heir.source
    inside = relative_to(nfc(source.folder), revision.path)
    return inside is not None and id_for(inside, None, source.settings.prefix).key == citation.id.key


def _likeliest(matching: list[_Sighting], citation: Citation) -> _Sighting:
    """Two files can have had one text. One that is still there wins, and then one that had the cited ID."""

    def doubts(sighting: _Sighting) -> tuple[bool, bool]:
        is_gone = sighting.past.heir is None
        had_another_id = sighting.revision.id.key != citation.id.key
        return is_gone, had_another_id

    return min(matching, key=doubts)


def _commit_of(revision: Revision) -> str | None:
    return revision.commit.id if revision.commit else None


def _deleted(view: CallerView, past: Past, citation: Citation, holder: Entry | None) -> Withdrawn:
    # One that moved to a hidden service looks deleted by the commit that moved it.
    since_hidden = list(takewhile(lambda newer: not view.can_see(newer), past.revisions))
    commit = _commit_of(since_hidden[-1]) if since_hidden else past.deleted_by
    # An alias says that a runbook takes this one's place. Merely having its name does not.
    has_alias = holder is not None and holder.is_served and holder.id.key != citation.id.key
    return Withdrawn("deleted", commit, holder if has_alias else None)


def _not_found(view: CallerView, citation: Citation, holder: Entry | None, pasts: list[Past]) -> Refusal:
    catalog = view.catalog
    if holder and not all(past.complete for past in pasts):
        return unavailable(why_incomplete(holder))
    if not holder:
        sources = [source for source in catalog.sources if source.settings.may_supply(citation.id.service)]
        catalog.refuse_if_unreachable(sources)
        if any(log.scope.boundary for source in sources for log in source.logs):
            return unavailable(
                "the clone is shallow, and the runbook may have been renamed or deleted before it begins"
            )
        if not pasts:
            catalog.find(*citation.id)
    return Refusal(
        "unknown_revision",
        "That ID never had that digest on the served branch. The citation may be mistyped, invented, or from an "
        "edit that was never merged. Do not rely on it.",
        [str(Citation(holder.id, holder.document.digest))] if holder and holder.is_served else [],
    )

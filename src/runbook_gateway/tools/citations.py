"""Following a citation back to its text, however the runbook has changed since."""

from dataclasses import dataclass
from itertools import takewhile

from runbook_gateway.catalog.history import Past, Revision, unavailable
from runbook_gateway.catalog.state import Entry
from runbook_gateway.errors import Refusal
from runbook_gateway.ids import Citation
from runbook_gateway.tools.reading import Reading, find_section, reading_of
from runbook_gateway.tools.revisions import why_incomplete
from runbook_gateway.tools.view import CallerView


@dataclass(frozen=True)
class Withdrawn:
    fate: str
    commit: str | None
    replacement: Entry | None


def locate(view: CallerView, citation: Citation) -> tuple[Entry, Revision | None] | Withdrawn:
    """The served entry that the citation belongs to, with its revision unless that is the current one."""
    catalog = view.catalog
    holder = catalog.get(citation.id)
    if holder and holder.is_served and holder.document.digest == citation.digest:
        return holder, None

    pasts: list[Past] = []
    if catalog.can_see(citation.id.service):
        histories = (view.history.of(s) for s in catalog.sources if s.settings.may_supply(citation.id.service))
        pasts = [past for history in histories if history for past in history.pasts_of(citation.id)]
    found = [(past, r) for past in pasts for r in past.revisions if r.id.key == citation.id.key]
    if holder:
        # Also accept today's ID with a digest from before a rename.
        own = view.history.past(holder)
        found += [(own, revision) for revision in own.revisions]
    found = [(past, revision) for past, revision in found if view.can_see(revision)]
    matching = [pair for pair in found if pair[1].summary.digest == citation.digest]
    if not matching:
        raise _not_found(view, citation, holder, [past for past, _ in found])

    past, revision = min(matching, key=lambda pair: (pair[0].heir is None, pair[1].id.key != citation.id.key))
    entry = past.heir
    if entry is None:
        # One that moved to a hidden service looks deleted by the commit that moved it.
        hidden = list(takewhile(lambda newer: not view.can_see(newer), past.revisions))
        commit = (hidden[-1].commit and hidden[-1].commit.id) if hidden else past.deleted_by
        takes_its_place = holder and holder.id.key != citation.id.key and holder.is_served
        return Withdrawn("deleted", commit, holder if takes_its_place else None)
    if entry.is_retired:
        retiring = list(takewhile(lambda newer: newer.summary.is_retired, past.revisions))[-1].commit
        return Withdrawn("retired", retiring and retiring.id, catalog.replacement(entry))
    return catalog.require_served(entry), revision


def _not_found(view: CallerView, citation: Citation, holder: Entry | None, pasts: list[Past]) -> Refusal:
    catalog = view.catalog
    if holder and not all(past.complete for past in pasts):
        return unavailable(why_incomplete(holder))
    sources = [source for source in catalog.sources if source.settings.may_supply(citation.id.service)]
    if not holder:
        catalog.refuse_if_unreachable(sources)
        if any(source.log and source.log.boundary for source in sources):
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


def explain(withdrawn: Withdrawn) -> str:
    where = f" in commit {withdrawn.commit}" if withdrawn.commit else ""
    advice = f" Use {withdrawn.replacement.id} instead." if withdrawn.replacement else ""
    return f"The cited runbook was {withdrawn.fate}{where}, and must not be followed.{advice}"


def read_citation(view: CallerView, citation: Citation) -> Reading:
    located = locate(view, citation)
    if isinstance(located, Withdrawn):
        raise Refusal("runbook_retired", explain(located))
    entry, revision = located
    document = view.document(entry, revision)
    return reading_of(view, entry, revision, find_section(document, citation.section), page=None)

"""Following a citation back to its text, however the runbook has changed since."""

from dataclasses import dataclass
from itertools import takewhile

from runbook_gateway.catalog.history import Past, Revision, unavailable
from runbook_gateway.catalog.state import Entry
from runbook_gateway.documents.paging import pages
from runbook_gateway.documents.quotes import contains_quote
from runbook_gateway.errors import Refusal
from runbook_gateway.gateway.arguments import VerifyArguments
from runbook_gateway.gateway.reading import find_section, reading_of, standing_warnings
from runbook_gateway.gateway.results import Reading, Verification
from runbook_gateway.gateway.revisions import why_incomplete
from runbook_gateway.gateway.view import View
from runbook_gateway.ids import Citation

_MESSAGES = {
    "current": "The cited text is current.",
    "section_unchanged": "The cited section is unchanged; other parts of the runbook have changed.",
    "superseded": "The cited text has been superseded. Read {current} before acting on it.",
}


@dataclass(frozen=True)
class _Withdrawn:
    fate: str
    commit: str | None
    replacement: Entry | None


def _locate(view: View, citation: Citation) -> tuple[Entry, Revision | None] | _Withdrawn:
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
        return _Withdrawn("deleted", commit, holder if takes_its_place else None)
    if entry.is_retired:
        retiring = list(takewhile(lambda newer: newer.summary.is_retired, past.revisions))[-1].commit
        return _Withdrawn("retired", retiring and retiring.id, catalog.replacement(entry))
    return catalog.require_served(entry), revision


def _not_found(view: View, citation: Citation, holder: Entry | None, pasts: list[Past]) -> Refusal:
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


def _explain(withdrawn: _Withdrawn) -> str:
    where = f" in commit {withdrawn.commit}" if withdrawn.commit else ""
    advice = f" Use {withdrawn.replacement.id} instead." if withdrawn.replacement else ""
    return f"The cited runbook was {withdrawn.fate}{where}, and must not be followed.{advice}"


def read_citation(view: View, citation: Citation) -> Reading:
    located = _locate(view, citation)
    if isinstance(located, _Withdrawn):
        raise Refusal("runbook_retired", _explain(located))
    entry, revision = located
    document = view.document(entry, revision)
    return reading_of(view, entry, revision, find_section(document, citation.section), page=None)


def verify_citation(view: View, arguments: VerifyArguments) -> Verification:
    from runbook_gateway.documents.comparison import says_the_same  # kept off the path to a first read

    citation = Citation.parse(arguments.citation)
    located = _locate(view, citation)
    result: Verification = {
        "citation": str(citation),
        "status": "withdrawn",
        "message": "",
        "quote_found": None,
        "current_citation": None,
        "commit": None,
        "replaced_by": None,
        "warnings": [],
        "text": None,
    }
    if isinstance(located, _Withdrawn):
        replaced_by = str(located.replacement.id) if located.replacement else None
        result.update({"message": _explain(located), "commit": located.commit, "replaced_by": replaced_by})
        return result

    entry, revision = located
    current = entry.document
    cited = view.document(entry, revision)
    section = find_section(cited, citation.section)
    anchor = section and section.anchor
    # Adding front matter usually adds a blank line too.
    if cited.body.strip("\n") == current.body.strip("\n"):
        result["status"] = "current"
    else:
        result["status"] = "section_unchanged" if anchor and says_the_same(cited, current, anchor) else "superseded"
    still_there = anchor if anchor in current.outline.anchors else None
    result["current_citation"] = str(Citation(entry.id, current.digest, still_there))
    result["message"] = _MESSAGES[result["status"]].format(current=result["current_citation"])
    if arguments.quote:
        result["quote_found"] = contains_quote(cited.text(section), arguments.quote)
        result["message"] += "" if result["quote_found"] else " The quoted words are not in the cited text."
    (start, end), *more = pages(cited, section)
    result["text"] = cited.body[start:end]
    result["warnings"] = standing_warnings(view, entry, cited)
    if more:
        result["warnings"].append("`text` is only the first page. Read this revision for the rest.")
    return result

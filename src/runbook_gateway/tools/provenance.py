"""Where a text comes from, how fresh it is, and what anyone about to follow it should know."""

from datetime import date
from typing import Literal

from typing_extensions import TypedDict

from runbook_gateway.catalog.revisions import Revision
from runbook_gateway.catalog.standing import Standing, committed_version, standing_of
from runbook_gateway.catalog.state import Entry, Sync
from runbook_gateway.documents.document import Document
from runbook_gateway.documents.markdown.outline import Section
from runbook_gateway.documents.masking import safe_text
from runbook_gateway.sources.commits import Commit
from runbook_gateway.tools.view import MASKED, CallerView

UNCOMMITTED = "This is an uncommitted edit: nobody has reviewed it, and its citation may not resolve later."
_PROBLEMS_SHOWN = 5


class Provenance(TypedDict):
    source: str
    path: str
    commit: str | None
    author: str | None
    updated_at: str | None
    uncommitted: bool | None
    merged: bool | None
    url: str | None


class Freshness(TypedDict):
    review: Literal["current", "overdue", "unknown"]
    review_due: str | None
    source: Sync
    synced_at: str | None


def provenance_of(entry: Entry, revision: Revision | None, document: Document, section: Section | None) -> Provenance:
    old = revision.version if revision else None
    version = old
    if version is None and entry.uncommitted is False:
        version = committed_version(entry)
    checkout = entry.checkout
    provenance = bare_provenance(entry, revision.path if revision else entry.path)
    provenance["merged"] = standing_of(entry, old).merged
    if version is None or checkout is None or checkout.log is None:
        provenance["uncommitted"] = entry.uncommitted
        provenance["url"] = entry.permalink()
        return provenance

    lines = None
    if section:
        lines = document.line_at(section.start), document.line_at(section.end - 1)
    provenance["uncommitted"] = False
    provenance["url"] = checkout.permalink(version.commit.id, version.path, lines)
    # At a shallow clone's boundary, every file seems to have been added by the oldest commit.
    if version.commit.id not in checkout.log.scope.boundary:
        credit(provenance, version.commit)
    return provenance


def bare_provenance(entry: Entry, path: str) -> Provenance:
    """With nothing yet known from Git."""
    return {
        "source": entry.source.settings.name,
        "path": safe_text(path),
        "commit": None,
        "author": None,
        "updated_at": None,
        "uncommitted": None,
        "merged": None,
        "url": None,
    }


def credit(provenance: Provenance, commit: Commit) -> None:
    provenance["commit"] = commit.id
    provenance["author"] = safe_text(commit.author)
    provenance["updated_at"] = commit.date


def freshness_of(view: CallerView, entry: Entry, document: Document) -> Freshness:
    freshness: Freshness = {
        "review": "unknown",
        "review_due": None,
        "source": entry.source.sync,
        "synced_at": entry.source.synced_at,
    }
    due = document.header.review_due(view.policy.review_every)
    if due:
        freshness["review"] = "overdue" if due < date.today() else "current"
        freshness["review_due"] = due.isoformat()
    return freshness


def standing_warnings(view: CallerView, entry: Entry, document: Document, freshness: Freshness) -> list[str]:
    """What anyone about to follow this text should know."""
    warnings = status_warnings(view, entry)
    if document is entry.document:
        warnings += _review_warnings(entry, standing_of(entry))
    if document.fault:
        warnings.append(f"This revision is invalid, and must not be followed. {document.fault.message}")
    warnings += source_warnings(view, entry)
    if freshness["review"] == "overdue":
        warnings.append(f"Its review is overdue, since {freshness['review_due']}. Check the steps as you go.")
    if document.is_masked:
        warnings.append(MASKED)
    return warnings


def header_warnings(entry: Entry, document: Document) -> list[str]:
    """Names the slips in the front matter that did not make the page invalid."""
    problems = [problem for problem in document.header.problems if problem is not document.fault]
    problems += document.header.near_misses()
    return [problem.at(entry.path) for problem in problems[:_PROBLEMS_SHOWN]]


def status_warnings(view: CallerView, entry: Entry) -> list[str]:
    status = entry.document.meta.status
    if status == "draft":
        return ["This runbook is a draft: its steps may be incomplete or untested."]
    if status != "deprecated":
        return []
    replacement = view.catalog.replacement(entry)
    if replacement:
        return [f"This runbook is deprecated. Use {replacement.id} instead."]
    return ["This runbook is deprecated."]


def source_warnings(view: CallerView, entry: Entry) -> list[str]:
    source = entry.source
    warnings = []
    if source.sync == "sync_failed":
        warnings.append(f"Its source has not been fetched since {source.synced_at}; it may be out of date.")
    if source.failure:
        # Git's own words can name any path in the repository.
        cause = f" ({source.failure})" if view.sees_all else ""
        warnings.append(f"Git or the disk is failing{cause}, so this text may be out of date or unreviewed.")
    return warnings


def reviewed_branch(entry: Entry) -> str:
    """In words."""
    checkout = entry.checkout
    if checkout is None or checkout.reviewed is None:
        return "the reviewed branch"
    return f"the reviewed branch ({safe_text(checkout.reviewed.name)})"


def _review_warnings(entry: Entry, standing: Standing) -> list[str]:
    warnings = []
    if entry.uncommitted and not standing.merged:
        warnings.append(UNCOMMITTED)
    elif standing.merged is False:
        warnings.append(f"This text is not merged into {reviewed_branch(entry)}, so it may not have been reviewed.")
    if standing.is_behind:
        warnings.append(
            f"This checkout is behind: {reviewed_branch(entry)} has newer text for this runbook, or has dropped it. "
            "Read that, or update the checkout."
        )
    return warnings

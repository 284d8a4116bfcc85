"""Choosing among a runbook's own revisions."""

import re
from itertools import islice

from runbook_gateway.catalog.history import Revision, unavailable
from runbook_gateway.catalog.state import Entry
from runbook_gateway.errors import Refusal
from runbook_gateway.tools.view import CallerView

_ABBREVIATION = re.compile(r"[0-9a-fA-F]{7,64}")


def why_incomplete(entry: Entry) -> str:
    if entry.source.checkout is None or entry.uncommitted is None:
        return "this runbook is not in a Git repository that the gateway can read"
    return "the clone is shallow or partial. Fetch all of it, as with `git fetch --unshallow`"


def select(view: CallerView, entry: Entry, wanted: str) -> Revision:
    """The revision that a digest, label or commit names. It is only ever compared, never given to Git."""
    past = view.history.past(entry)
    wanted = wanted.strip()
    digits = wanted.lower() if _ABBREVIATION.fullmatch(wanted) else None

    def is_named(revision: Revision) -> bool:
        names = revision.summary.digest, revision.commit.id if revision.commit else ""
        return revision.summary.label == wanted or bool(digits and any(name.startswith(digits) for name in names))

    visible = list(filter(view.can_see, past.revisions))
    found = list(filter(is_named, visible))
    if len({revision.summary.body_hash for revision in found}) > 1:
        citations = dict.fromkeys(str(revision.citation) for revision in found)
        message = "That revision could mean more than one text. Ask again with the digest after the @."
        raise Refusal("ambiguous_revision", message, islice(citations, 20))
    if found:
        return found[0]
    if not past.complete:
        raise unavailable(why_incomplete(entry))
    labels = dict.fromkeys(revision.summary.label or revision.summary.digest for revision in visible)
    message = f"{entry.id} has no such revision on the served branch. Its history lists those that it has."
    raise Refusal("unknown_revision", message, islice(labels, 5))

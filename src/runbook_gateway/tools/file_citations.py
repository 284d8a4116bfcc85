"""Following a citation of an include or an attachment back to its text."""

import posixpath
from contextlib import suppress
from typing import NamedTuple

from runbook_gateway.catalog.state import Entry
from runbook_gateway.errors import Refusal
from runbook_gateway.ids import Citation
from runbook_gateway.tools.citations import Withdrawn, heir_of
from runbook_gateway.tools.earlier_includes import earlier_text
from runbook_gateway.tools.files import OpenFile, at_digest, open_file
from runbook_gateway.tools.view import CallerView

_REVISIONS_SEARCHED = 50


class CitedFile(NamedTuple):
    entry: Entry
    cited: OpenFile
    current: OpenFile


def locate_file(view: CallerView, citation: Citation) -> CitedFile | Withdrawn:
    """Unmerged work cannot withdraw a file that the reviewed branch still uses. Raises Refusal."""
    here: CitedFile | Withdrawn | Refusal
    try:
        here = _locate_file_in(view, citation)
    except Refusal as refusal:
        here = refusal
    if not isinstance(here, CitedFile) and view.reviewed:
        with suppress(Refusal):
            return _locate_file_in(view.reviewed, citation)
    if isinstance(here, Refusal):
        raise here
    return here


def _locate_file_in(view: CallerView, citation: Citation) -> CitedFile | Withdrawn:
    assert citation.file
    entry = view.catalog.named(citation.id) or heir_of(view, citation)
    if isinstance(entry, Withdrawn):
        return entry
    if entry.is_retired:
        return Withdrawn("retired", None, view.catalog.replacement(entry))
    try:
        current = open_file(view, view.catalog.require_served(entry), citation.file)
    except Refusal as refusal:
        text = earlier_text(view, entry, citation) if refusal.code == "unknown_file" else None
        if text is not None:
            return Withdrawn("found not to be one that its page includes", None, entry, subject="file", text=text)
        if refusal.code == "unknown_file" and _once_named(view, entry, citation.file):
            return Withdrawn("dropped from its runbook", None, entry, subject="file")
        raise
    return CitedFile(entry, at_digest(view, entry, current, citation.digest), current)


def _once_named(view: CallerView, entry: Entry, path: str) -> bool:
    name = posixpath.basename(path)
    revisions = [revision for revision in view.history.past(entry).revisions if view.can_see(revision)]
    return bool(name) and any(
        name in view.history.document(entry, old).body for old in revisions[1:_REVISIONS_SEARCHED]
    )

"""Checks of a change itself: its revision labels, and what it removes."""

from collections import defaultdict
from collections.abc import Iterator
from functools import cache

from runbook_gateway.catalog.checkout import Checkout
from runbook_gateway.catalog.history import CheckoutHistory
from runbook_gateway.catalog.revisions import Revision, summary_of
from runbook_gateway.catalog.state import Entry, SourceState
from runbook_gateway.problems import Problem
from runbook_gateway.review.change import Change
from runbook_gateway.review.findings import Finding, finding
from runbook_gateway.review.link_checks import LinkChecker
from runbook_gateway.sources.log import FolderLog, LogScope
from runbook_gateway.text import some


def label_findings(change: Change) -> Iterator[Finding]:
    @cache
    def history(source: SourceState, checkout: Checkout) -> CheckoutHistory:
        assert checkout.head
        place = "" if checkout.place else source.only_file or source.folder
        log = FolderLog(LogScope(checkout.repository, checkout.head, (place,)))
        return CheckoutHistory(change.before, source, checkout, log)

    def revisions_of(old: Entry) -> list[Revision]:
        checkout = old.checkout
        return history(old.source, checkout).past(old).revisions if checkout else []

    for old, new in change.pairs:
        if old is None or new is None or new.document is old.document:
            continue
        label = new.document.meta.revision
        if not label:
            continue
        body = summary_of(new.document).body_hash
        line = new.document.header.lines["revision"]
        if label == old.document.meta.revision:
            if old.document.body and body != summary_of(old.document).body_hash:
                message = f"The body changed, but the revision is still {label!r}. Give it a new label."
                yield finding(new.path, Problem("revision-unchanged", line, message))
        elif any(past.summary.label == label and past.summary.body_hash != body for past in revisions_of(old)):
            message = f"The revision {label!r} already named a different text of this runbook. Use a new label."
            yield finding(new.path, Problem("revision-reused", line, message))


def removal_findings(
    change: Change, before: LinkChecker, after: LinkChecker, new_paths: dict[str, str]
) -> Iterator[Finding]:
    """`new_paths` says where each file of `before` is now."""
    left_behind = _dangling_links(before, after, new_paths)
    for old, new in change.pairs:
        if old is None or (new and old.id.key == new.id.key and old.path == new.path):
            continue
        fate = _fate(old, new)
        path = new.path if new else old.path
        if old in left_behind:
            message = f"{fate}, but {some(sorted(left_behind[old]), 5)} still points at it. Update that too."
            yield finding(path, Problem("removed-in-use", None, message))
        elif old.is_served and not change.after.get(old.id):
            fix = "To point readers elsewhere, retire it with `replaced_by` instead."
            if new:
                fix = f"Add `aliases: [{old.id}]` to keep the old ID working."
            yield finding(path, Problem("removed", None, f"{fate}. {fix}"))


def _dangling_links(before: LinkChecker, after: LinkChecker, new_paths: dict[str, str]) -> dict[Entry, set[str]]:
    """For each former runbook, the files whose links led to it and now lead nowhere."""
    holders = defaultdict(set)
    for (old_path, link), entry in before.pointers.items():
        path = new_paths.get(old_path, old_path)
        if entry and (path, link) in after.pointers and after.pointers[path, link] is None:
            holders[entry].add(path)
    return holders


def _fate(old: Entry, new: Entry | None) -> str:
    if new is None:
        return f"{old.id} is removed"
    if new.id == old.id:
        return f"{old.id} is moved"
    return f"{old.id} is renamed to {new.id}"

"""`check`: everything that is wrong with a catalog, or only what a change makes wrong."""

import os
import re
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache

from runbook_gateway.catalog.catalog import Catalog
from runbook_gateway.catalog.history import SourceHistory, summary_of
from runbook_gateway.catalog.state import Entry, SourceState
from runbook_gateway.documents.document import Document
from runbook_gateway.ids import is_index, without_extension
from runbook_gateway.problems import Problem
from runbook_gateway.review.alert_checks import AlertChecker, Coverage
from runbook_gateway.review.change import Change, local_entries
from runbook_gateway.review.findings import Finding, configured, finding
from runbook_gateway.review.link_checks import LinkChecker
from runbook_gateway.review.runbook_checks import body_findings, front_matter_findings
from runbook_gateway.settings import Settings
from runbook_gateway.sources.log import FolderLog
from runbook_gateway.text import some

_MAX_NEEDLES = 50


@dataclass(frozen=True)
class Report:
    findings: list[Finding]
    runbooks: int
    # None where no alert rules are configured.
    coverage: Coverage | None

    @property
    def errors(self) -> int:
        return sum(found.severity == "error" for found in self.findings)


def _findings(
    checker: LinkChecker, settings: Settings, own_sites: set[str], needs_parsing: Callable[[Entry], bool]
) -> tuple[list[Finding], Coverage | None]:
    findings: list[Finding] = []
    for entry in local_entries(checker.catalog):
        findings += front_matter_findings(entry, checker.catalog, checker.links, settings.policy)
        if needs_parsing(entry):
            findings += [*body_findings(entry, settings.policy), *checker.in_runbook(entry)]
    for source in checker.catalog.outages:
        if source.files and not source.settings.git:
            problem = Problem("unreadable", None, f"Part of this source cannot be read: {source.outage}.")
            findings.append(finding(source.folder or ".", problem))
    if not settings.alert_rules:
        return findings, None
    about_alerts, coverage = AlertChecker(checker).findings(own_sites)
    return findings + about_alerts, coverage


def _report(findings: list[Finding], catalog: Catalog, settings: Settings, coverage: Coverage | None) -> Report:
    folders = [source.folder for source in catalog.sources]
    return Report(configured(findings, settings.check, folders), len(local_entries(catalog)), coverage)


def check(catalog: Catalog, settings: Settings) -> Report:
    checker = LinkChecker(catalog)
    findings, coverage = _findings(checker, settings, AlertChecker(checker).own_sites(), lambda _: True)
    return _report(findings, catalog, settings, coverage)


def check_change(change: Change, settings: Settings) -> Report:
    before, after = LinkChecker(change.before), LinkChecker(change.after)
    own_sites, affected = AlertChecker(before).own_sites() | AlertChecker(after).own_sites(), _affected(change)
    old_findings, _ = _findings(before, settings, own_sites, affected)
    new_findings, coverage = _findings(after, settings, own_sites, affected)

    moved = {old.path: new.path for old, new in change.pairs if old and new}

    # A rule file's findings name their alert, so they stay the same when the rule moves to another file.
    def identity(found: Finding, path: str) -> tuple[str, ...]:
        return found.kind, "" if found.kind.startswith("alert-") else path, found.subject

    known = Counter(identity(found, moved.get(found.path, found.path)) for found in old_findings)
    introduced = []
    for found in new_findings:
        known[identity(found, found.path)] -= 1
        if known[identity(found, found.path)] < 0:
            introduced.append(found)
    introduced += [*_labels(change), *_removals(change, before, after, moved)]
    return _report(introduced, change.after, settings, coverage)


def _affected(change: Change) -> Callable[[Entry], bool]:
    """Parsing is the cost, and an untouched runbook can only break by naming something that changed."""
    touched = {
        entry
        for old, new in change.pairs
        if not (old and new and (old.path, old.document.digest) == (new.path, new.document.digest))
        for entry in (old, new)
        if entry
    }
    changed = change.repository.run(
        "diff", "--name-only", "--no-renames", "--no-relative", "-z", change.base_commit, "--"
    )
    paths = {*changed.split("\0")[:-1], *(entry.path for entry in touched)}
    names = {without_extension(path).rpartition("/")[2] for path in paths}
    names |= {without_extension(alias) for entry in touched for alias in entry.document.meta.aliases}
    for path in paths:
        while (path := path.rpartition("/")[0]) and not os.path.exists(os.path.join(change.repository.root, path)):
            names.add(path.rpartition("/")[2])
    # A name's longest run of letters survives every way of spelling a link to it.
    needles = {max(re.findall("[a-z0-9]*", name.lower()), key=len) for name in names}
    if len(needles) > _MAX_NEEDLES or any(map(is_index, paths)):
        return lambda _: True

    @cache
    def names_a_change(document: Document) -> bool:
        lower = document.body.lower()
        return any(needle in lower for needle in needles)

    return lambda entry: entry in touched or names_a_change(entry.document)


def _labels(change: Change) -> Iterator[Finding]:
    @cache
    def history(source: SourceState) -> SourceHistory:
        log = FolderLog(change.repository, change.base_commit, [source.folder], frozenset(), has_blobs=True)
        return SourceHistory(change.before, source, log)

    for old, new in change.pairs:
        if not (old and new and (label := new.document.meta.revision)) or new.document is old.document:
            continue
        body, line = summary_of(new.document).body_hash, new.document.header.lines["revision"]
        if label == old.document.meta.revision:
            if body != summary_of(old.document).body_hash and old.document.body:
                message = f"The body changed, but the revision is still {label!r}. Give it a new label."
                yield finding(new.path, Problem("revision-unchanged", line, message))
        elif any(
            r.summary.label == label and r.summary.body_hash != body for r in history(old.source).past(old).revisions
        ):
            message = f"The revision {label!r} already named a different text of this runbook. Use a new label."
            yield finding(new.path, Problem("revision-reused", line, message))


def _removals(change: Change, before: LinkChecker, after: LinkChecker, moved: dict[str, str]) -> Iterator[Finding]:
    left_behind: dict[Entry, set[str]] = {}
    for (path, link), entry in before.pointers.items():
        pointer = moved.get(path, path), link
        if entry and pointer in after.pointers and after.pointers[pointer] is None:
            left_behind.setdefault(entry, set()).add(pointer[0])
    for old, new in change.pairs:
        if old is None or (new and (old.id.key, old.path) == (new.id.key, new.path)):
            continue
        fate = (
            f"{old.id} is renamed to {new.id}"
            if new and new.id != old.id
            else f"{old.id} is {'moved' if new else 'removed'}"
        )
        if users := left_behind.get(old):
            problem = Problem(
                "removed-in-use", None, f"{fate}, but {some(sorted(users), 5)} still points at it. Update that too."
            )
        elif not change.after.get(old.id) and old.is_served:
            fix = (
                f"Add `aliases: [{old.id}]` to keep the old ID working."
                if new
                else "To point readers elsewhere, retire it with `replaced_by` instead."
            )
            problem = Problem("removed", None, f"{fate}. {fix}")
        else:
            continue
        yield finding((new or old).path, problem)

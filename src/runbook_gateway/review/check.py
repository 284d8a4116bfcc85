"""`check`: everything that is wrong with a catalog, or only what a change makes wrong."""

import os
import posixpath
import re
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

from runbook_gateway.catalog.catalog import Catalog
from runbook_gateway.catalog.state import Entry
from runbook_gateway.documents.document import Document
from runbook_gateway.ids import is_index, without_extension
from runbook_gateway.paths import folders_up_from
from runbook_gateway.problems import Problem
from runbook_gateway.review.alert_checks import AlertChecker, Coverage
from runbook_gateway.review.change import Change, local_entries, local_pages
from runbook_gateway.review.change_checks import label_findings, removal_findings
from runbook_gateway.review.fence_checks import fence_findings
from runbook_gateway.review.findings import Finding, configured, finding
from runbook_gateway.review.include_checks import include_findings
from runbook_gateway.review.link_checks import LinkChecker
from runbook_gateway.review.runbook_checks import body_findings, front_matter_findings
from runbook_gateway.settings import Settings
from runbook_gateway.sources.git import split_at_nul

_MAX_NEEDLES = 50


@dataclass(frozen=True)
class CheckResult:
    findings: list[Finding]
    runbooks: int
    # None where no alert rules are configured.
    coverage: Coverage | None

    @property
    def errors(self) -> int:
        return sum(found.severity == "error" for found in self.findings)


def check(catalog: Catalog, settings: Settings) -> CheckResult:
    checker = LinkChecker(catalog)
    findings, coverage = _findings(checker, settings, AlertChecker(checker).own_sites(), lambda _: True)
    return _report(findings, catalog, settings, coverage)


def check_change(change: Change, settings: Settings) -> CheckResult:
    before = LinkChecker(change.before)
    after = LinkChecker(change.after)
    own_sites = AlertChecker(before).own_sites() | AlertChecker(after).own_sites()
    may_be_affected = _may_be_affected(change)
    old_findings, _ = _findings(before, settings, own_sites, may_be_affected)
    new_findings, coverage = _findings(after, settings, own_sites, may_be_affected)

    new_paths = {old.path: new.path for old, new in change.pairs if old and new}
    known = Counter(_identity(found, new_paths.get(found.path, found.path)) for found in old_findings)
    introduced = []
    for found in new_findings:
        identity = _identity(found, found.path)
        if known[identity]:
            known[identity] -= 1
        else:
            introduced.append(found)
    introduced += label_findings(change)
    introduced += removal_findings(change, before, after, new_paths)
    return _report(introduced, change.after, settings, coverage)


def _identity(found: Finding, path: str) -> tuple[str, str, str]:
    # A rule file's findings name their alert, so they stay the same when the rule moves to another file.
    return found.kind, "" if found.kind.startswith("alert-") else path, found.subject


def _findings(
    checker: LinkChecker, settings: Settings, own_sites: set[str], needs_parsing: Callable[[Entry], bool]
) -> tuple[list[Finding], Coverage | None]:
    findings: list[Finding] = []
    for entry in local_entries(checker.catalog):
        if entry.fault and entry.is_unsupported:
            findings.append(finding(entry.path, entry.fault))
            continue
        findings += front_matter_findings(entry, checker.catalog, checker.links, settings.policy)
        findings += include_findings(entry)
        if needs_parsing(entry):
            findings += body_findings(entry, settings.policy)
            findings += fence_findings(entry)
            findings += checker.in_runbook(entry)
    for source in checker.catalog.outages:
        if source.files and not source.is_remote:
            kind = "submodule-skipped" if source.absent_submodules else "unreadable"
            problem = Problem(kind, None, f"Part of this source cannot be read: {source.outage}.")
            findings.append(finding(source.folder or ".", problem))
    if not settings.alert_rules:
        return findings, None
    about_alerts, coverage = AlertChecker(checker).findings(own_sites)
    return findings + about_alerts, coverage


def _report(findings: list[Finding], catalog: Catalog, settings: Settings, coverage: Coverage | None) -> CheckResult:
    folders = [source.folder for source in catalog.sources]
    return CheckResult(configured(findings, settings.check, folders), len(local_pages(catalog)), coverage)


def _may_be_affected(change: Change) -> Callable[[Entry], bool]:
    """Parsing is the cost, and an untouched runbook can only break by naming something that changed."""
    touched: set[Entry] = set()
    for old, new in change.pairs:
        is_same = old and new and old.path == new.path and old.content_digest == new.content_digest
        if not is_same:
            touched.update(entry for entry in (old, new) if entry)
    options = "--name-only", "--no-renames", "--no-relative", "-z"
    paths = set(split_at_nul(change.repository.run("diff", *options, change.base_commit, "--")))
    paths.update(entry.path for entry in touched)
    needles = {_longest_word(name) for name in _names_that_changed(change, paths, touched)}
    # A link to an index page need not hold any word of its name.
    if len(needles) > _MAX_NEEDLES or any(map(is_index, paths)):
        return lambda _: True

    @cache
    def names_a_change(document: Document) -> bool:
        lower = document.body.lower()
        return any(needle in lower for needle in needles)

    return lambda entry: entry in touched or any(map(names_a_change, entry.pages))


def _names_that_changed(change: Change, paths: set[str], touched: set[Entry]) -> set[str]:
    """Of files, of their aliases, and of the folders that have gone with them."""
    names = {posixpath.basename(without_extension(path)) for path in paths}
    for entry in touched:
        names.update(map(without_extension, entry.document.meta.aliases))
    for path in paths:
        for folder in folders_up_from(posixpath.dirname(path)):
            if os.path.exists(os.path.join(change.repository.root, folder)):
                break
            names.add(posixpath.basename(folder))
    return names


def _longest_word(name: str) -> str:
    """It survives every way of spelling a link to the name."""
    longest: str = max(re.findall("[a-z0-9]*", name.lower()), key=len)
    return longest

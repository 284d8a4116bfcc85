"""Checks that alerts and runbooks find each other."""

from collections.abc import Iterator
from dataclasses import dataclass
from urllib.parse import urlsplit

from runbook_gateway.catalog.alerts.globs import covers_a_rule
from runbook_gateway.catalog.alerts.router import AlertRouter, Match, covering_among, disagree
from runbook_gateway.catalog.links.resolver import Target, is_templated
from runbook_gateway.documents.alerts.globs import is_glob
from runbook_gateway.documents.alerts.rules import AlertRule
from runbook_gateway.problems import Problem
from runbook_gateway.review.findings import Finding, finding
from runbook_gateway.review.link_checks import LinkChecker, has_anchor
from runbook_gateway.sources.forge import is_file_page
from runbook_gateway.text import shorten

_LINK_CHARS = 200


@dataclass(frozen=True)
class Coverage:
    alerts: int
    without_runbook: list[str]


class AlertChecker:
    def __init__(self, links: LinkChecker) -> None:
        self._links = links
        self.catalog = links.catalog
        self.router = AlertRouter(links.catalog, links.links)

    def own_sites(self) -> set[str]:
        """Where the runbooks are evidently published, since some rule's link there finds one."""
        sites = set()
        for rules in self.catalog.alert_rules.values():
            for rule in rules:
                target = self.router.target(rule, {})
                if target and target.entry:
                    sites.add(_site(rule))
        return sites - {""}

    def findings(self, own_sites: set[str]) -> tuple[list[Finding], Coverage]:
        files = self.catalog.alert_rule_files
        findings = [finding(file.path, file.problem, "") for file in files if file.problem]
        uncovered = []
        for rules in self.catalog.alert_rules.values():
            broken_links = self._broken_links(rules, own_sites)
            findings += broken_links
            matches = self.router.route(rules[0].name, rules, {})
            if disagree(matches):
                findings.append(_conflict(rules[0], matches))
            if covering_among(matches, rules[0].name):
                continue
            uncovered.append(rules[0].name)
            # Such a link may well lead to a runbook once the alert fires with its labels.
            needs_labels = any(is_templated(rule.filled_link({}) or "") for rule in rules)
            if not (broken_links or needs_labels or self.catalog.outages):
                findings.append(_without_runbook(rules[0]))
        # A skipped file may be the one that defines it.
        if not any(file.is_skipped for file in files):
            findings += self._undefined_alerts()
        return findings, Coverage(len(self.catalog.alert_rules), sorted(uncovered))

    def _broken_links(self, rules: list[AlertRule], own_sites: set[str]) -> list[Finding]:
        findings = []
        for rule in rules:
            link = rule.filled_link({})
            # Where a templated path leads is only known when the alert fires.
            if not link or is_templated(link):
                continue
            target = self.router.target(rule, {})
            self._links.pointers[rule.path, link] = target.entry if target else None
            cause = self._fault(rule, target, own_sites)
            if cause:
                message = f"The alert {rule.name} links to {shorten(link, _LINK_CHARS)!r}, {cause}"
                findings.append(finding(rule.path, Problem("alert-link", rule.line, message), f"{rule.name} {link}"))
        return findings

    def _fault(self, rule: AlertRule, target: Target | None, own_sites: set[str]) -> str | None:
        if target is None or target.entry is None:
            if self._is_ours_and_missing(rule, target, own_sites):
                return "a runbook that does not exist. Write it, or correct the link."
            return None
        entry = target.entry
        if entry.is_retired:
            return f"{entry.id}, which is retired. Point it at the replacement."
        if target.anchor and entry.document.body and not has_anchor(entry.document, target):
            return f"a section that {entry.id} does not have. {self._links.anchor_fix(entry.document, target)}"
        return None

    def _is_ours_and_missing(self, rule: AlertRule, target: Target | None, own_sites: set[str]) -> bool:
        # A link that names no source may lead into a remote one, which `check` does not fetch.
        if self.catalog.outages and not (target and target.source):
            return False
        if target is None:
            return _site(rule) in own_sites
        return target.must_exist and not target.exists

    def _undefined_alerts(self) -> Iterator[Finding]:
        for entry in self.catalog.served:
            for alert in entry.document.meta.alerts:
                if not entry.source.is_remote and not self._is_defined(alert):
                    verb = "matches" if is_glob(alert) else "is named"
                    message = f"No alert rule {verb} {alert!r}. Correct the name, or remove it."
                    yield finding(entry.path, Problem("unknown-alert", entry.document.header.lines["alerts"], message))

    def _is_defined(self, listed: str) -> bool:
        return bool(self.router.rules(listed, {})) or (is_glob(listed) and covers_a_rule(listed, self.catalog))


def _conflict(rule: AlertRule, matches: list[Match]) -> Finding:
    listing = next(match.entry for match in matches if match.matched_by == "alerts")
    linked = next(match.entry for match in matches if match.matched_by == "alert_rule")
    message = (
        f"The alert {rule.name} links to {linked.id}, but {listing.id} lists it under `alerts`. "
        "Correct the link, or take it off that list."
    )
    return finding(rule.path, Problem("alert-conflict", rule.line, message), f"{rule.name} {listing.id}")


def _without_runbook(rule: AlertRule) -> Finding:
    message = f"The alert {rule.name} has no runbook here. Link its rule to one, or list it under `alerts`."
    return finding(rule.path, Problem("alert-without-runbook", rule.line, message))


def _site(rule: AlertRule) -> str:
    """A link's host and its first folder, or on a forge its repository."""
    try:
        url = urlsplit(rule.link or "")
    except ValueError:
        return ""
    folders = url.path.strip("/").split("/")[:-1]
    if not url.hostname:
        return ""
    depth = 2 if is_file_page(url) else 1
    return "/".join([url.hostname, *folders[:depth]])

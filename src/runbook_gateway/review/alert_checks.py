"""Checks that alerts and runbooks find each other."""

from collections.abc import Iterator
from dataclasses import dataclass
from urllib.parse import urlsplit

from runbook_gateway.catalog.alerts import AlertRouter
from runbook_gateway.catalog.links import Target
from runbook_gateway.documents.alert_rules import AlertRule
from runbook_gateway.ids import fold
from runbook_gateway.problems import Problem
from runbook_gateway.review.findings import Finding, finding
from runbook_gateway.review.link_checks import LinkChecker, has_anchor, is_there
from runbook_gateway.sources.forge import is_file_page
from runbook_gateway.text import shorten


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
        targets = (
            (rule, self.router.target(rule, {})) for rules in self.catalog.alert_rules.values() for rule in rules
        )
        return {_site(rule) for rule, target in targets if target and target.entry} - {""}

    def findings(self, own_sites: set[str]) -> tuple[list[Finding], Coverage]:
        catalog = self.catalog
        findings = [finding(file.path, file.problem, "") for file in catalog.alert_rule_files if file.problem]
        uncovered = []
        for rules in catalog.alert_rules.values():
            name = rules[0].name
            broken = [found for rule in rules if (found := self._in_rule(rule, own_sites))]
            findings += broken
            # Where a templated link leads is only known when the alert fires.
            is_templated = any("{{" in (rule.filled_link({}) or "") for rule in rules)
            if is_templated or any(match.entry.is_served for match in self.router.route(name, rules, {})):
                continue
            uncovered.append(name)
            if not broken and not catalog.outages:
                message = f"The alert {name} has no runbook here. Link its rule to one, or list it under `alerts`."
                findings.append(finding(rules[0].path, Problem("alert-without-runbook", rules[0].line, message)))
        # A skipped file may be the one that defines it.
        if not any(file.problem for file in catalog.alert_rule_files):
            findings += self._undefined_alerts()
        return findings, Coverage(len(catalog.alert_rules), sorted(uncovered))

    def _in_rule(self, rule: AlertRule, own_sites: set[str]) -> Finding | None:
        link = rule.filled_link({})
        if not link or "{{" in link.partition("#")[0]:
            return None
        target = self.router.target(rule, {})
        entry = self._links.pointers[rule.path, link] = target.entry if target else None
        if target and entry:
            if entry.is_retired:
                cause = f"{entry.id}, which is retired. Point it at the replacement."
            elif target.anchor and entry.document.body and not has_anchor(entry.document, target):
                cause = f"a section that {entry.id} does not have. {self._links.anchor_fix(entry.document, target)}"
            else:
                return None
        elif self._is_ours_and_missing(rule, target, own_sites):
            cause = "a runbook that does not exist. Write it, or correct the link."
        else:
            return None
        message = f"The alert {rule.name} links to {shorten(link, 200)!r}, {cause}"
        return finding(rule.path, Problem("alert-link", rule.line, message), f"{rule.name} {link}")

    def _is_ours_and_missing(self, rule: AlertRule, target: Target | None, own_sites: set[str]) -> bool:
        # A link that names no source may lead into a remote one, which `check` does not fetch.
        if self.catalog.outages and not (target and target.source):
            return False
        return target.must_exist and not is_there(target) if target else _site(rule) in own_sites

    def _undefined_alerts(self) -> Iterator[Finding]:
        for entry in self.catalog.served:
            for alert in entry.document.meta.alerts:
                if fold(alert) not in self.catalog.alert_rules and not entry.source.settings.git:
                    message = f"No alert rule is named {alert!r}. Correct the name, or remove it."
                    yield finding(entry.path, Problem("unknown-alert", entry.document.header.lines["alerts"], message))


def _site(rule: AlertRule) -> str:
    """A link's host and its first folder, or on a forge its repository."""
    try:
        url = urlsplit(rule.link or "")
    except ValueError:
        return ""
    folders = url.path.strip("/").split("/")[:-1]
    return "/".join([url.hostname, *folders[: 2 if is_file_page(url) else 1]]) if url.hostname else ""

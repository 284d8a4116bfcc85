"""Checks that links lead somewhere: those in runbooks, and those in alert rules."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from urllib.parse import urlsplit

from runbook_gateway.catalog.alerts import AlertRouter
from runbook_gateway.catalog.catalog import Catalog
from runbook_gateway.catalog.links import LinkResolver, Target
from runbook_gateway.catalog.state import Entry
from runbook_gateway.documents.alert_rules import AlertRule
from runbook_gateway.documents.document import MAX_BYTES, Document, parse_document
from runbook_gateway.documents.outline import Link
from runbook_gateway.ids import fold, is_markdown
from runbook_gateway.review.findings import Finding, finding
from runbook_gateway.rules import Problem
from runbook_gateway.sources.forge import is_file_page
from runbook_gateway.sources.trees import Tree, relative_to
from runbook_gateway.text import nearest, shorten

_TEMPLATED = re.compile(r"\{\{|\{%|<%|\$\{|\$[A-Z]")
# Suggesting is for authors with a few mistakes; it must not make a thousand of them slow.
_MAX_SUGGESTIONS = 50


@dataclass(frozen=True)
class Coverage:
    alerts: int
    without_runbook: list[str]


class LinkChecker:
    def __init__(self, catalog: Catalog) -> None:
        self.catalog = catalog
        self.links = LinkResolver(catalog)
        self.router = AlertRouter(catalog, self.links)
        # By the path of the file that holds a link and the link as written: the runbook it leads to, or None.
        self.pointers: dict[tuple[str, str], Entry | None] = {}
        self._outside = cache(_read_document)
        self._suggestions_left = _MAX_SUGGESTIONS

    def in_runbook(self, entry: Entry) -> Iterator[Finding]:
        # Nobody follows a retired runbook's links.
        for link in entry.document.outline.links if entry.document.meta.status != "retired" else ():
            target = None if _TEMPLATED.search(link.target) else self.links.in_runbook(link, entry)
            if target and (cause := self._fault(link, target, entry)):
                problem = Problem(cause[0], entry.document.line_at(link.offset), cause[1])
                yield finding(entry.path, problem, link.href)
            if target and (target.entry or not _is_there(target)):
                self.pointers[entry.path, link.href] = target.entry

    def _fault(self, link: Link, target: Target, origin: Entry) -> tuple[str, str] | None:
        described = f"The {'image' if link.is_image else 'link'} {shorten(link.href, 200)!r}"
        document = target.entry and target.entry.document
        if target.entry and not target.entry.fault and not target.entry.is_served:
            replacement = self.catalog.replacement(target.entry)
            fix = f"Link to {replacement.path} instead." if replacement else "Remove it."
            return "retired-link", f"{described} leads to a retired runbook. {fix}"
        if not target.must_exist:
            return None
        if not target.entry:
            if not _is_there(target):
                return "broken-link", f"{described} leads to no file. Correct the path, or remove it."
            if target.anchor and target.source and target.source.tree and is_markdown(target.path or ""):
                document = self._outside(target.source.tree, target.path)
        if target.anchor and document and document.body and not _has_anchor(document, target):
            where = "This file" if target.entry is origin else "That file"
            return (
                "broken-anchor",
                f"{described} is broken. {where} has no such heading. {self._fix(document, target)}",
            )
        return None

    def _fix(self, document: Document, target: Target) -> str:
        self._suggestions_left -= 1
        guesses = nearest(target.anchor or "", document.outline.anchors, 1) if self._suggestions_left > 0 else []
        return f"Did you mean #{guesses[0]}?" if guesses else "Correct the anchor, or restore the heading."

    def own_sites(self) -> set[str]:
        """Where the runbooks are evidently published, since some rule's link there finds one."""
        targets = ((rule, self.router.target(rule, {})) for rules in self.catalog.rules.values() for rule in rules)
        return {_site(rule) for rule, target in targets if target and target.entry} - {""}

    def in_alert_rules(self, own_sites: set[str]) -> tuple[list[Finding], Coverage]:
        catalog = self.catalog
        findings = [finding(file.path, file.problem, "") for file in catalog.rule_files if file.problem]
        uncovered = []
        for rules in catalog.rules.values():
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
        if not any(file.problem for file in catalog.rule_files):
            findings += self._undefined_alerts()
        return findings, Coverage(len(catalog.rules), sorted(uncovered))

    def _in_rule(self, rule: AlertRule, own_sites: set[str]) -> Finding | None:
        link = rule.filled_link({})
        if not link or "{{" in link.partition("#")[0]:
            return None
        target = self.router.target(rule, {})
        entry = self.pointers[rule.path, link] = target.entry if target else None
        if target and entry:
            if not entry.fault and not entry.is_served:
                cause = f"{entry.id}, which is retired. Point it at the replacement."
            elif target.anchor and entry.document.body and not _has_anchor(entry.document, target):
                cause = f"a section that {entry.id} does not have. {self._fix(entry.document, target)}"
            else:
                return None
        elif self.catalog.outages or not (
            target.must_exist and not _is_there(target) if target else _site(rule) in own_sites
        ):
            return None
        else:
            cause = "a runbook that does not exist. Write it, or correct the link."
        message = f"The alert {rule.name} links to {shorten(link, 200)!r}, {cause}"
        return finding(rule.path, Problem("alert-link", rule.line, message), f"{rule.name} {link}")

    def _undefined_alerts(self) -> Iterator[Finding]:
        for entry in self.catalog.served:
            for alert in entry.document.meta.alerts:
                if fold(alert) not in self.catalog.rules and not entry.source.settings.git:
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


def _is_there(target: Target) -> bool:
    source, path = target.source, target.path
    if not source or not source.tree or path is None:
        return False
    if source.checkout and relative_to("", path) is None:
        # Above the repository's root lie the forge's own pages, such as ../../issues.
        return not is_markdown(path)
    return source.tree.exists(path) or (not is_markdown(path) and source.tree.exists(path + ".md"))


def _has_anchor(document: Document, target: Target) -> bool:
    anchor = target.anchor or ""
    if anchor.lower() == "top" or document.outline.has_anchor(anchor):
        return True
    # GitLab has long merged runs of hyphens in its anchors.
    forges = target.source.checkout.forges if target.source and target.source.checkout else ()
    is_gitlab = any(forge.kind == "gitlab" for forge in forges)
    return is_gitlab and any(re.sub("-+", "-", known) == anchor for known in document.outline.anchors)


def _read_document(tree: Tree, path: str) -> Document | None:
    file = tree.file(path)
    data = next(tree.read([file], MAX_BYTES + 1)) if file else None
    return parse_document(data) if isinstance(data, bytes) else None

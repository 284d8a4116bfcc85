"""Findings, and the severity that the configuration gives them."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

from runbook_gateway.globs import path_matches
from runbook_gateway.problems import SEVERITIES, Problem, Severity
from runbook_gateway.settings import CheckSettings


@dataclass(frozen=True)
class Finding:
    kind: str
    severity: Severity
    path: str
    line: int
    message: str
    # What it is about. With the kind and the path, this identifies it wherever its line moves.
    subject: str


def finding(path: str, problem: Problem, subject: str | None = None) -> Finding:
    subject = problem.message if subject is None else subject
    return Finding(problem.kind, SEVERITIES[problem.kind], path, problem.line or 1, problem.message, subject)


def configured(findings: Iterable[Finding], settings: CheckSettings, folders: list[str]) -> list[Finding]:
    """Errors first. An override's paths may start at the repository's root or at one of `folders`."""
    kept = []
    for found in findings:
        severity = settings.rules.get(found.kind, found.severity)
        for override in settings.overrides:
            spellings = {found.path, *(found.path.removeprefix(folder + "/") for folder in folders)}
            if any(path_matches(path, override.paths) for path in spellings):
                severity = override.rules.get(found.kind, severity)
        if severity != "off":
            kept.append(replace(found, severity=severity))
    return sorted(kept, key=lambda found: (found.severity, found.path, found.line, found.kind))

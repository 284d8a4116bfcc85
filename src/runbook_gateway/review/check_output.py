"""A report as text, JSON, GitHub annotations or GitLab Code Quality."""

import hashlib
import json
from collections import Counter
from collections.abc import Callable
from dataclasses import asdict

import click

from runbook_gateway.review.check import CheckResult
from runbook_gateway.review.findings import Finding
from runbook_gateway.text import counted, one_line, printable

# Past this many, findings with the same message are printed once, so that they do not bury the others.
_MAX_REPEATS = 10
_COLOURS = {"error": "red", "warning": "yellow"}


def _summary(report: CheckResult) -> list[str]:
    errors = counted(report.errors, "error")
    warnings = counted(len(report.findings) - report.errors, "warning")
    lines = [f"Checked {counted(report.runbooks, 'runbook')}: {errors}, {warnings}."]
    coverage = report.coverage
    if coverage:
        covered = coverage.alerts - len(coverage.without_runbook)
        lines.append(f"Alerts with a runbook: {covered} of {coverage.alerts}.")
    return lines


def _plain(text: str) -> str:
    return printable(one_line(text))


def _place(found: Finding) -> str:
    return f"{_plain(found.path)}:{found.line}"


def _explanation(found: Finding) -> str:
    return f"{_plain(found.message)} [{found.kind}]"


def as_text(report: CheckResult) -> str:
    lines = []
    times = Counter(map(_cause, report.findings))
    seen: Counter[tuple[str, ...]] = Counter()
    for found in report.findings:
        cause = _cause(found)
        seen[cause] += 1
        severity = click.style(found.severity, fg=_COLOURS[found.severity])
        line = f"{_place(found)}: {severity}: {_explanation(found)}"
        if times[cause] <= _MAX_REPEATS:
            lines.append(line)
        elif seen[cause] == 1:
            lines += [line, f"  The same in {times[cause] - 1} more places, which --format json lists."]
    return "\n".join(lines + _summary(report))


def _cause(found: Finding) -> tuple[str, ...]:
    return found.severity, found.kind, found.message


def as_json(report: CheckResult) -> str:
    findings = [
        {
            "rule": found.kind,
            "severity": found.severity,
            "path": found.path,
            "line": found.line,
            "message": found.message,
        }
        for found in report.findings
    ]
    coverage = asdict(report.coverage) if report.coverage else None
    return json.dumps({"findings": findings, "runbooks": report.runbooks, "coverage": coverage}, indent=2)


def _github_escaped(text: str, symbols: str) -> str:
    return printable("".join(f"%{ord(letter):02X}" if letter in symbols else letter for letter in text))


def _annotation(found: Finding) -> str:
    path = _github_escaped(found.path, "%\r\n:,")
    message = _github_escaped(found.message, "%\r\n")
    return f"::{found.severity} file={path},line={found.line},title={found.kind}::{message}"


def as_github(report: CheckResult) -> str:
    lines = [_annotation(found) for found in report.findings]
    # GitHub shows only ten annotations of each level, so the whole list follows as plain lines.
    for found in report.findings:
        # The runner takes a line that starts with "::", or holds "##[", as a command.
        lines.append(f"{found.severity}: {_place(found)}: {_explanation(found)}".replace("##[", "## ["))
    return "\n".join(lines + _summary(report))


def as_gitlab(report: CheckResult) -> str:
    seen: Counter[tuple[str, ...]] = Counter()
    items = []
    for found in report.findings:
        # Without the line, so that it survives edits above; numbered, because equal fingerprints merge.
        identity = found.kind, found.path, found.subject
        seen[identity] += 1
        items.append(
            {
                "description": found.message,
                "check_name": found.kind,
                "fingerprint": hashlib.sha256(json.dumps([identity, seen[identity]]).encode()).hexdigest(),
                "severity": "major" if found.severity == "error" else "minor",
                "location": {"path": found.path, "lines": {"begin": found.line}},
            }
        )
    return json.dumps(items, indent=2)


FORMATS: dict[str, Callable[[CheckResult], str]] = {
    "text": as_text,
    "json": as_json,
    "github": as_github,
    "gitlab": as_gitlab,
}

"""A report as text, JSON, GitHub annotations or GitLab Code Quality."""

import hashlib
import json
from collections import Counter
from collections.abc import Callable
from dataclasses import asdict

from runbook_gateway.review.check import Report
from runbook_gateway.review.findings import Finding
from runbook_gateway.text import counted, one_line, printable

_COLOURS = {"error": "\x1b[31m", "warning": "\x1b[33m"}


def _summary(report: Report) -> list[str]:
    counts = counted(report.errors, "error"), counted(len(report.findings) - report.errors, "warning")
    lines = [f"Checked {counted(report.runbooks, 'runbook')}: {', '.join(counts)}."]
    if coverage := report.coverage:
        covered = coverage.alerts - len(coverage.without_runbook)
        lines.append(f"Alerts with a runbook: {covered} of {coverage.alerts}.")
    return lines


def _plain(text: str) -> str:
    return printable(one_line(text))


def as_text(report: Report) -> str:
    lines = [
        f"{_plain(f.path)}:{f.line}: {_COLOURS[f.severity]}{f.severity}\x1b[0m: {_plain(f.message)} [{f.kind}]"
        for f in report.findings
    ]
    return "\n".join(lines + _summary(report))


def as_json(report: Report) -> str:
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
    coverage = report.coverage and asdict(report.coverage)
    return json.dumps({"findings": findings, "runbooks": report.runbooks, "coverage": coverage}, indent=2)


def _github_escaped(text: str, symbols: str) -> str:
    return printable("".join(f"%{ord(letter):02X}" if letter in symbols else letter for letter in text))


def _annotation(found: Finding) -> str:
    path, message = _github_escaped(found.path, "%\r\n:,"), _github_escaped(found.message, "%\r\n")
    return f"::{found.severity} file={path},line={found.line},title={found.kind}::{message}"


def as_github(report: Report) -> str:
    # GitHub shows only ten annotations of each level, so the whole list follows as plain lines.
    # Those must not start with "::" or hold "##[", which the runner takes as commands.
    listed = (f"{f.severity}: {_plain(f.path)}:{f.line}: {_plain(f.message)} [{f.kind}]" for f in report.findings)
    return "\n".join(
        [*map(_annotation, report.findings), *(line.replace("##[", "## [") for line in listed), *_summary(report)]
    )


def as_gitlab(report: Report) -> str:
    seen: Counter[tuple[str, ...]] = Counter()
    items = []
    for found in report.findings:
        # Without the line, so that it survives edits above; numbered, because equal fingerprints merge.
        seen[identity := (found.kind, found.path, found.subject)] += 1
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


FORMATS: dict[str, Callable[[Report], str]] = {
    "text": as_text,
    "json": as_json,
    "github": as_github,
    "gitlab": as_gitlab,
}

"""Checks of the files that a runbook includes."""

from collections.abc import Iterator

from runbook_gateway.catalog.includes import flattened
from runbook_gateway.catalog.state import Entry
from runbook_gateway.problems import Problem
from runbook_gateway.review.findings import Finding, finding


def include_findings(entry: Entry) -> Iterator[Finding]:
    # Nobody reads a retired runbook.
    if entry.is_retired:
        return
    for outermost in entry.file.includes:
        line = entry.document.line_at(outermost.directive.start)
        for include in flattened((outermost,)):
            if include.rival:
                message = f"{include.doubt}. Rename one of the files, or name the source's `generator`."
                yield finding(entry.path, Problem("ambiguous-include", line, message))
            if include.problem:
                kind = "broken-include" if include.is_broken else "include-not-served"
                yield finding(entry.path, Problem(kind, line, f"{include.explanation}."))
            elif include.document and include.document.is_masked:
                message = f"The included file {include.path} holds a credential. Revoke it, and take it out."
                yield finding(entry.path, Problem("credential", line, message))

"""Checks that no code fence is left open, which turns the sections after it into code."""

from collections.abc import Iterator

from runbook_gateway.catalog.state import Entry
from runbook_gateway.problems import Problem
from runbook_gateway.review.findings import Finding, finding

_MESSAGE = "This code block is never closed, so what follows is taken for its code. Add its closing fence."


def fence_findings(entry: Entry) -> Iterator[Finding]:
    # Nobody reads a retired runbook.
    if entry.is_retired:
        return
    for fence in entry.document.outline.open_fences:
        yield finding(entry.path, Problem("unclosed-fence", entry.document.line_at(fence.start), _MESSAGE))

"""The report for a job summary or an issue."""

import re
from typing import NamedTuple

from runbook_gateway.report.format import Report
from runbook_gateway.report.tables import Cell, Name, Table, needs_review, summary_of, tables_of
from runbook_gateway.text import markdown_block, markdown_code, one_line, shorten

_NAME_CHARS = 100
_SLICES = 8
_LABEL_CHARS = 32
# Mermaid has no escape that all its versions agree on, and gives a meaning to quotes, %, #, ; and <, even in a label.
_NOT_IN_A_LABEL = re.compile(r"[^\w ./-]")


class _Slice(NamedTuple):
    label: str
    size: int


def as_markdown(report: Report, top: int) -> str:
    blocks = ["# Runbook report", summary_of(report)]
    if report["warnings"]:
        blocks.append(markdown_block("\n".join(f"Warning: {warning}" for warning in report["warnings"][:top])))
    for number, table in enumerate(tables_of(report)):
        blocks += [f"## {table.title}", _table(table, top)]
        if len(table.rows) > top:
            blocks.append(f"And {len(table.rows) - top:,} more.")
        if number == 0:
            blocks.append(_chart(report))
    return "\n\n".join(blocks)


def _table(table: Table, top: int) -> str:
    alignments = ["--:" if isinstance(cell, int) else "---" for cell in table.rows[0]]
    rows = [table.columns, alignments]
    for row in table.rows[:top]:
        rows.append([_cell(cell) for cell in row])
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def _cell(cell: Cell) -> str:
    if isinstance(cell, int):
        return f"{cell:,}"
    if not isinstance(cell, Name):
        return cell
    # A bar ends a cell even inside a code span. Renderers disagree about one after a backslash, so the two are parted.
    text = shorten(cell, _NAME_CHARS).replace("\\|", "\\ |")
    return markdown_code(text).replace("|", "\\|")


def _chart(report: Report) -> str:
    if report["missed"]:
        return _pie("Most missed", _commonest_misses(report))
    to_review = sum(map(needs_review, report["runbooks"]))
    slices = [
        _Slice("runbooks to review", to_review),
        _Slice("other runbooks", len(report["runbooks"]) - to_review),
        _Slice("alerts without a runbook", len(report["alerts_without_runbook"])),
    ]
    return _pie("Runbooks and gaps", slices)


def _commonest_misses(report: Report) -> list[_Slice]:
    slices = []
    # Numbered, since Mermaid drops a label that is repeated, and two may differ only in what is taken out.
    for rank, miss in enumerate(report["missed"][:_SLICES], start=1):
        label = shorten(one_line(_NOT_IN_A_LABEL.sub(" ", miss["text"])), _LABEL_CHARS)
        slices.append(_Slice(f"{rank}. {label}", miss["count"]))
    return slices


def _pie(title: str, slices: list[_Slice]) -> str:
    lines = ["pie showData", f"    title {title}"]
    lines += [f'    "{label}" : {size}' for label, size in slices if size]
    return markdown_block("\n".join(lines), "mermaid")

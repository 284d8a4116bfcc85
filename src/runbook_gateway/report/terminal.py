"""The report in a terminal: tables and bars."""

import math

from rich import box
from rich.console import Console
from rich.table import Table as Grid
from rich.text import Text

from runbook_gateway.report.format import Report
from runbook_gateway.report.tables import Cell, Name, Table, summary_of, tables_of
from runbook_gateway.text import one_line, printable, shorten

_BAR_CELLS = 10
_NAME_CHARS = 100
# In a pipe, nothing is wrapped.
_UNLIMITED_WIDTH = 1000


def print_report(report: Report, top: int) -> None:
    # Only Text is given to Rich, which would take [brackets] and :colons: in a plain string for markup.
    console = Console(highlight=False)
    if not console.is_terminal:
        console.width = _UNLIMITED_WIDTH
    console.print(Text(summary_of(report)))
    for table in tables_of(report):
        console.print()
        console.print(Text(table.title, style="bold"))
        _print_without_padding(console, _grid(table, top))
        if len(table.rows) > top:
            console.print(Text(f"and {len(table.rows) - top:,} more", style="dim"))


def _print_without_padding(console: Console, grid: Grid) -> None:
    with console.capture() as captured:
        console.print(grid)
    for line in captured.get().splitlines():
        print(line.rstrip(), file=console.file)


def _grid(table: Table, top: int) -> Grid:
    rows = table.rows[:top]
    grid = Grid(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True, header_style="dim")
    columns = []
    for title, cells in zip(table.columns, zip(*rows, strict=True), strict=True):
        if not any(cell != "" for cell in cells):
            continue
        numbers = [cell for cell in cells if isinstance(cell, int)]
        grid.add_column(title, justify="right" if numbers else "left", overflow="fold", no_wrap=bool(numbers))
        columns.append([_text(cell) for cell in cells])
        if title == table.measure and any(numbers):
            grid.add_column("", no_wrap=True)
            largest = max(numbers)
            columns.append([_bar(number, largest) for number in numbers])
    for row in zip(*columns, strict=True):
        grid.add_row(*row)
    return grid


def _text(cell: Cell) -> Text:
    if isinstance(cell, int):
        return Text(f"{cell:,}")
    if isinstance(cell, Name):
        return Text(printable(shorten(one_line(cell), _NAME_CHARS)))
    return Text(cell)


def _bar(number: int, largest: int) -> Text:
    return Text("▇" * math.ceil(_BAR_CELLS * number / largest), style="cyan")

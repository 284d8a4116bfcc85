"""Printing results, logs and failures. Users' text never reaches a terminal as control characters."""

import json
import logging
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime
from functools import partial

import click

from runbook_gateway.documents.masking import safe_text
from runbook_gateway.errors import Refusal, SetupError
from runbook_gateway.line_queue import LineQueue, write_all
from runbook_gateway.sources.git import GitError
from runbook_gateway.text import printable, printable_json

WANTS_JSON = "runbook_gateway.json"
_SUGGESTIONS_SHOWN = 10
_STDERR_DESCRIPTOR = 2


def say(text: str, err: bool = False) -> None:
    click.echo(printable(text), err=err)


def say_json(value: object) -> None:
    click.echo(printable_json(json.dumps(value, indent=2, ensure_ascii=sys.stdout.isatty())))


def warn(warnings: Iterable[str]) -> None:
    for warning in warnings:
        click.secho(printable(safe_text(f"Warning: {warning}")), err=True, fg="yellow")


def table(rows: Sequence[Sequence[str]]) -> None:
    columns = zip(*rows, strict=True)
    widths = [max(map(len, column)) for column in columns]
    for row in rows:
        cells = [cell.replace("\n", " ").ljust(width) for cell, width in zip(row, widths, strict=True)]
        say("  ".join(cells).rstrip())


def markdown(text: str) -> None:
    """Rendered for a terminal; in a pipe, exactly as it is."""
    if not sys.stdout.isatty():
        sys.stdout.write(text)
        return
    from markdown_it import MarkdownIt
    from rich.console import Console
    from rich.markdown import Markdown

    rendered = Markdown("", hyperlinks=False)
    # Rich would drop `<pod-name>` as HTML, and take the stars of `*.log *.tmp` for emphasis.
    parser = MarkdownIt("commonmark", {"html": False}).enable("table").disable("emphasis")
    rendered.parsed = parser.parse(printable(text))
    Console().print(rendered)


@contextmanager
def reporting_failures(context: click.Context) -> Iterator[None]:
    _log_to(logging.StreamHandler(sys.stderr), _TextFormatter())
    try:
        yield
    except Refusal as refusal:
        refusal.message = safe_text(refusal.message)
        if context.meta.get(WANTS_JSON):
            say_json(refusal.as_json())
        else:
            say(f"{refusal.code}: {refusal.message}", err=True)
            if refusal.suggestions:
                say(f"You may want: {', '.join(refusal.suggestions[:_SUGGESTIONS_SHOWN])}", err=True)
        context.exit(1)
    except (SetupError, GitError) as error:
        say(safe_text(f"Error: {error}"), err=True)
        context.exit(2)


class _TextFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        message = safe_text(record.getMessage()).replace("\n", "\\n")
        text = f"{record.levelname.capitalize()}: {message}"
        if record.exc_info:
            text += "\n" + safe_text(self.formatException(record.exc_info))
        return printable(text)


class _JsonFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        line = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(),
            "level": record.levelname.lower(),
            "event": record.name,
            "message": safe_text(record.getMessage()),
        }
        if record.exc_info:
            line["exception"] = safe_text(self.formatException(record.exc_info))
        return json.dumps(line)


class _QueueingHandler(logging.Handler):
    def __init__(self, lines: LineQueue) -> None:
        super().__init__()
        self._lines = lines

    def emit(self, record: logging.LogRecord) -> None:
        self._lines.put(self.format(record).encode(errors="backslashreplace"))


@contextmanager
def queued_logging(as_json: bool) -> Iterator[LineQueue]:
    """For a server, which must go on when whatever reads its stderr stalls."""
    stderr = LineQueue("log on stderr", partial(write_all, _STDERR_DESCRIPTOR))
    _log_to(_QueueingHandler(stderr), _JsonFormatter() if as_json else _TextFormatter())
    try:
        yield stderr
    finally:
        stderr.drain()


def _log_to(handler: logging.Handler, formatter: logging.Formatter) -> None:
    handler.setFormatter(formatter)
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)
    logging.getLogger("runbook_gateway").setLevel(logging.INFO)

"""`list`, `show` and `history`."""

from typing import Any, NamedTuple
from urllib.parse import unquote

import click

from runbook_gateway.cli.opening import open_view
from runbook_gateway.cli.options import json_option, with_settings
from runbook_gateway.cli.output import say_json, table, warn
from runbook_gateway.cli.readings import print_reading
from runbook_gateway.ids import Citation, RunbookId, is_citation
from runbook_gateway.settings import Settings
from runbook_gateway.tools.read_runbook import read_citation, read_whole
from runbook_gateway.tools.table import run_tool
from runbook_gateway.tools.view import CallerView

_COMMIT_DIGITS = 8
_DAY_CHARS = len("2026-11-03")


class _Named(NamedTuple):
    id: RunbookId
    section: str | None = None


def _named(view: CallerView, text: str) -> _Named:
    """ID or ID#section, as typed or percent-encoded."""
    if view.catalog.named(RunbookId.parse(text)):
        return _Named(RunbookId.parse(text))
    name, _, section = text.partition("#")
    return _Named(RunbookId.parse(unquote(name)), unquote(section))


def _all_pages(view: CallerView, tool: str, lists: tuple[str, ...], **arguments: Any) -> Any:
    """The last page, with each of its `lists` joined to those of the pages before."""
    pages = [run_tool(view, tool, **arguments)]
    while pages[-1]["next_cursor"]:
        pages.append(run_tool(view, tool, **arguments, cursor=pages[-1]["next_cursor"]))
    joined = dict(pages[-1])
    for name in lists:
        joined[name] = [row for page in pages for row in page[name]]
    return joined


@click.command("list")
@with_settings
@click.option("--service")
@click.option("--tag")
@click.option("--owner")
@json_option
def list_command(settings: Settings, as_json: bool, **filters: str | None) -> None:
    """List the runbooks."""
    view = open_view(settings, with_history=False)
    listing = _all_pages(view, "list_runbooks", ("runbooks", "unavailable"), **filters)
    if as_json:
        say_json(listing)
        return
    rows = []
    for row in listing["runbooks"]:
        rows.append((str(RunbookId(row["service"], row["runbook"])), row["revision"], row["status"], row["title"]))
    table(rows)
    warn(row["message"] for row in listing["unavailable"] if row["service"])
    warn(listing["warnings"])


@click.command("show")
@click.argument("target", metavar="ID-OR-CITATION")
@with_settings
@click.option("--section", help="Only this section.")
@click.option("--revision", help="A digest, label or commit.")
@click.option("--file", help="One of its includes or attachments, by its path.")
@json_option
def show_command(
    settings: Settings, target: str, section: str | None, revision: str | None, file: str | None, as_json: bool
) -> None:
    """Print a runbook, or the text that a citation names."""
    view = open_view(settings, target)
    if is_citation(target):
        if revision or file:
            raise click.UsageError("A citation already names its revision and file. Leave out --revision and --file.")
        citation = Citation.parse(target)
        with view.using_git():
            reading = read_citation(view, citation._replace(section=section or citation.section))
    else:
        named = _named(view, target)
        service, runbook = named.id
        section = section or named.section
        reading = read_whole(view, service=service, runbook=runbook, section=section, revision=revision, file=file)
    if as_json:
        say_json(reading)
    else:
        print_reading(reading)


@click.command("history")
@click.argument("runbook_id", metavar="ID")
@with_settings
@json_option
def history_command(settings: Settings, runbook_id: str, as_json: bool) -> None:
    """List a runbook's revisions."""
    view = open_view(settings, runbook_id)
    service, runbook = _named(view, runbook_id).id
    history = _all_pages(view, "runbook_history", ("revisions",), service=service, runbook=runbook)
    if as_json:
        say_json(history)
        return
    table([_history_row(revision) for revision in history["revisions"]])
    warn(history["warnings"])


def _history_row(revision: dict[str, str | None]) -> list[str]:
    cells = {name: value or "-" for name, value in revision.items()}
    commit = cells["commit"][:_COMMIT_DIGITS]
    day = cells["updated_at"][:_DAY_CHARS]
    return [cells["citation"], cells["revision"], commit, day, cells["author"], cells["message"]]

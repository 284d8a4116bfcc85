"""`list`, `show` and `history`."""

from collections.abc import Iterator
from typing import Any
from urllib.parse import unquote

import click

from runbook_gateway.cli.opening import open_view
from runbook_gateway.cli.options import json_option, with_settings
from runbook_gateway.cli.output import say_json, table, warn
from runbook_gateway.cli.readings import print_reading
from runbook_gateway.ids import Citation, RunbookId, is_citation
from runbook_gateway.settings import Settings
from runbook_gateway.tools.citations import read_citation
from runbook_gateway.tools.read_runbook import read_whole
from runbook_gateway.tools.table import run_tool
from runbook_gateway.tools.view import CallerView


def _named(view: CallerView, text: str) -> dict[str, str | None]:
    """ID or ID#section, as typed or percent-encoded."""
    name, section = text, None
    if not view.catalog.named(RunbookId.parse(text)):
        name, _, section = map(unquote, text.partition("#"))
    return {**RunbookId.parse(name)._asdict(), "section": section}


def _all_pages(view: CallerView, tool: str, lists: tuple[str, ...], **arguments: Any) -> Any:
    def pages() -> Iterator[Any]:
        yield (page := run_tool(view, tool, **arguments))
        while page["next_cursor"]:
            yield (page := run_tool(view, tool, **arguments, cursor=page["next_cursor"]))

    found = list(pages())
    return found[-1] | {name: [row for page in found for row in page[name]] for name in lists}


def _id(row: Any) -> str:
    return str(RunbookId(row["service"], row["runbook"]))


@click.command("list")
@with_settings
@click.option("--service")
@click.option("--tag")
@click.option("--owner")
@json_option
def list_command(settings: Settings, as_json: bool, **filters: str | None) -> None:
    """List the runbooks."""
    listing = _all_pages(
        open_view(settings, with_history=False), "list_runbooks", ("runbooks", "unavailable"), **filters
    )
    if as_json:
        return say_json(listing)
    table([(_id(row), row["revision"], row["status"], row["title"]) for row in listing["runbooks"]])
    return warn([row["message"] for row in listing["unavailable"] if row["service"]] + listing["warnings"])


@click.command("show")
@click.argument("target", metavar="ID-OR-CITATION")
@with_settings
@click.option("--section", help="Only this section.")
@click.option("--revision", help="A digest, label or commit.")
@json_option
def show_command(settings: Settings, target: str, section: str | None, revision: str | None, as_json: bool) -> None:
    """Print a runbook, or the text that a citation names."""
    view = open_view(settings, target)
    if is_citation(target):
        if revision:
            raise click.UsageError("A citation already names its revision. Leave out --revision.")
        citation = Citation.parse(target)
        with view.using_git():
            reading = read_citation(view, citation._replace(section=section or citation.section))
    else:
        named = _named(view, target)
        reading = read_whole(view, **named | {"section": section or named["section"]}, revision=revision)
    (say_json if as_json else print_reading)(reading)


@click.command("history")
@click.argument("runbook_id", metavar="ID")
@with_settings
@json_option
def history_command(settings: Settings, runbook_id: str, as_json: bool) -> None:
    """List a runbook's revisions."""
    view = open_view(settings, runbook_id)
    history = _all_pages(view, "runbook_history", ("revisions",), **_named(view, runbook_id) | {"section": None})
    if as_json:
        return say_json(history)
    columns = {"citation": None, "revision": None, "commit": 8, "updated_at": 10, "author": None, "message": None}
    table([[(row[name] or "-")[:width] for name, width in columns.items()] for row in history["revisions"]])
    return warn(history["warnings"])

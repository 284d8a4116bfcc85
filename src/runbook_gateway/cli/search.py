"""`search`."""

import sys
from typing import Any

import click

from runbook_gateway.cli.opening import open_view
from runbook_gateway.cli.options import json_option, with_settings
from runbook_gateway.cli.output import say, say_json, warn
from runbook_gateway.cli.readings import keep_opening, print_reading
from runbook_gateway.ids import Citation
from runbook_gateway.settings import Settings
from runbook_gateway.tools.read_runbook import read_citation
from runbook_gateway.tools.table import run_tool

# Fewer runbooks than this are indexed before anyone wonders.
_LONG_INDEXING = 200
_RUNBOOKS_BETWEEN_REPORTS = 50
_CLEAR_LINE = "\r\x1b[K"


@click.command("search")
@click.argument("words", nargs=-1, required=True)
@with_settings
@click.option("--also", multiple=True, metavar="TEXT", help="The same in other words. Up to five times.")
@click.option("--service", help="Search only this service.")
@click.option("--limit", type=int, help="At most this many runbooks; 5 by default.")
@json_option
def search_command(settings: Settings, words: tuple[str, ...], as_json: bool, **options: Any) -> None:
    """Find runbooks by symptom."""
    view = open_view(settings)
    view.searcher.build_index(view.catalog, pause=lambda: None, progress=_show_indexing)
    view.searcher.build_vectors(view.catalog, _show_embedding)
    _show_in_terminal("")
    result = run_tool(view, "search_runbooks", query=" ".join(words), **options)
    reading = result["reading"]
    if reading and reading["next_cursor"]:
        result["reading"] = read_citation(view, Citation.parse(reading["citation"]))
        keep_opening(result["reading"], first_piece=reading)
    if as_json:
        say_json(result)
        return
    for hit in result["results"]:
        doubt = "" if hit["match"] == "strong" else f"  ({hit['match']})"
        say(f"{hit['citation']}  {hit['title']}{doubt}")
        if words_shown := hit["snippet"] or hit["summary"]:
            say(f"    {words_shown}")
        if source := hit.get("snippet_citation" if hit["snippet"] else "summary_citation"):
            say(f"    from {source}")
    if result["reading"]:
        say("")
        print_reading(result["reading"])
    if result["missing_words"]:
        say(f"In no runbook: {', '.join(result['missing_words'])}", err=True)
    warn(result["warnings"])


def _show_indexing(done: int, total: int) -> None:
    if total >= _LONG_INDEXING and done % _RUNBOOKS_BETWEEN_REPORTS == 0:
        _show_in_terminal(f"Indexing: {done} of {total} runbooks")


def _show_embedding(done: int, total: int) -> bool:
    progress = f"Building vectors: {done} of {total} runbooks"
    if sys.stderr.isatty():
        _show_in_terminal(progress)
    elif done < total and done % _RUNBOOKS_BETWEEN_REPORTS == 0:
        # This can take minutes, so a log hears of it too.
        say(progress, err=True)
    return True


def _show_in_terminal(progress: str) -> None:
    """In place of the last such line."""
    if sys.stderr.isatty():
        click.echo(_CLEAR_LINE + progress, err=True, nl=False)

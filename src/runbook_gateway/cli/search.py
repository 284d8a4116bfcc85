"""`search`."""

import sys
from typing import Any

import click

from runbook_gateway.cli.opening import open_view
from runbook_gateway.cli.options import json_option, with_settings
from runbook_gateway.cli.output import say, say_json, warn
from runbook_gateway.settings import Settings
from runbook_gateway.tools.table import run_tool


@click.command("search")
@click.argument("words", nargs=-1, required=True)
@with_settings
@click.option("--service")
@click.option("--limit", type=int)
@json_option
def search_command(settings: Settings, words: tuple[str, ...], as_json: bool, **options: Any) -> None:
    """Find runbooks by symptom."""
    view = open_view(settings, with_history=False)
    view.searcher.build_vectors(view.catalog, _show_progress)
    result = run_tool(view, "search_runbooks", query=" ".join(words), **options)
    if as_json:
        return say_json(result)
    for hit in result["results"]:
        say(f"{hit['citation']}  {hit['title']}{'  (weak)' if hit['match'] == 'weak' else ''}\n    {hit['snippet']}")
    return warn(result["warnings"])


def _show_progress(done: int, total: int) -> bool:
    if sys.stderr.isatty():
        click.echo(
            f"\r\x1b[KBuilding vectors: {done} of {total} runbooks" if done < total else "\r\x1b[K", err=True, nl=False
        )
    elif done % 50 == 0 and done < total:
        say(f"Building vectors: {done} of {total} runbooks", err=True)
    return True

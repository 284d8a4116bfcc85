"""The read tools, for people."""

import re
import sys
from collections.abc import Iterator
from typing import Any
from urllib.parse import unquote

import click

from runbook_gateway.cli.options import alerts_option, json_option, with_alert_rules, with_settings
from runbook_gateway.cli.output import markdown, say, say_json, table, warn
from runbook_gateway.gateway.citations import read_citation
from runbook_gateway.gateway.hub import Hub
from runbook_gateway.gateway.reading import read_whole
from runbook_gateway.gateway.results import Reading
from runbook_gateway.gateway.tools import call
from runbook_gateway.gateway.view import View
from runbook_gateway.ids import Citation, RunbookId, is_citation
from runbook_gateway.settings import Settings

# A command has no background to fetch in, so it waits this long and then uses what it has.
_FETCH_SECONDS = 3


def open_view(settings: Settings, about: str | None = None, with_history: bool = True) -> View:
    """Fetches remote sources first, unless `about` is an ID in a local folder."""
    hub = Hub(settings, with_history)
    members = hub.snapshot.catalog.services.get(re.split("[/@#]", about or "")[0], {})
    if all(entry.source.settings.git for entry in members.values()):
        hub.fetch(_FETCH_SECONDS)
    return hub.snapshot.view()


def _named(view: View, text: str) -> dict[str, str | None]:
    """ID or ID#section, as typed or percent-encoded."""
    name, section = text, None
    if not view.catalog.named(RunbookId.parse(text)):
        name, _, section = map(unquote, text.partition("#"))
    return {**RunbookId.parse(name)._asdict(), "section": section}


def _all_pages(view: View, tool: str, lists: tuple[str, ...], **arguments: Any) -> Any:
    def pages() -> Iterator[Any]:
        yield (page := call(view, tool, **arguments))
        while page["next_cursor"]:
            yield (page := call(view, tool, **arguments, cursor=page["next_cursor"]))

    found = list(pages())
    return found[-1] | {name: [row for page in found for row in page[name]] for name in lists}


def _id(row: Any) -> str:
    return str(RunbookId(row["service"], row["runbook"]))


def _print_reading(reading: Reading) -> None:
    provenance = reading["provenance"]
    facts = [reading["citation"], reading["owner"], provenance["url"] or provenance["path"]]
    if reading["revision"] not in reading["citation"]:
        facts.insert(1, f"revision {reading['revision']}")
    say(" | ".join(filter(None, facts)) + "\n")
    markdown(reading["text"])
    # Last, so that they are still on the screen after a long runbook.
    sys.stdout.flush()
    warn(reading["warnings"])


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
    (say_json if as_json else _print_reading)(reading)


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
    result = call(view, "search_runbooks", query=" ".join(words), **options)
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


@click.command("alert")
@click.argument("name")
@with_settings
@click.option("--runbook-url", "--url", "runbook_url", help="The alert's runbook link.")
@click.option("--label", "labels", multiple=True, metavar="NAME=VALUE", help="One of the alert's labels.")
@alerts_option
@json_option
def alert_command(
    settings: Settings,
    name: str,
    runbook_url: str | None,
    labels: tuple[str, ...],
    alerts: tuple[str, ...],
    as_json: bool,
) -> None:
    """Find an alert's runbook."""
    if not all("=" in label for label in labels):
        raise click.UsageError("Write each --label as NAME=VALUE.")
    view = open_view(with_alert_rules(settings, alerts))
    warn(file.problem.at(file.path) for file in view.catalog.rule_files if file.problem)
    given = dict(label.split("=", 1) for label in labels)
    result = call(view, "find_runbook_for_alert", alert=name, runbook_url=runbook_url, labels=given)
    if result["reading"] and result["reading"]["next_cursor"]:
        result["reading"] = read_whole(
            view, **{key: result["matches"][0][key] for key in ("service", "runbook", "section")}
        )
    if as_json:
        return say_json(result)
    table([(match["citation"], f"matched by {match['matched_by']}") for match in result["matches"]])
    if rule := result["rule"]:
        table([("expression", rule["expression"]), *rule["annotations"].items()])
    if reading := result["reading"]:
        say("")
        _print_reading(reading)
    return warn(warning for warning in result["warnings"] if not reading or warning not in reading["warnings"])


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


@click.command("verify")
@click.argument("citation")
@with_settings
@click.option("--quote", help="Words that should be in the cited text.")
@json_option
def verify_command(settings: Settings, citation: str, quote: str | None, as_json: bool) -> None:
    """Check a citation. Fails unless its text still stands and holds the quote."""
    result = call(open_view(settings, citation), "verify_citation", citation=citation, quote=quote)
    if as_json:
        say_json(result)
    else:
        say(f"{result['status']}: {result['message']}" + (" The quote is in it." if result["quote_found"] else ""))
        warn(result["warnings"])
    if result["status"] in ("superseded", "withdrawn") or result["quote_found"] is False:
        raise click.exceptions.Exit(1)


@click.command("sync")
@with_settings
def sync_command(settings: Settings) -> None:
    """Fetch the remote sources now, however long they take."""
    hub = Hub(settings, with_history=False)
    hub.fetch()
    errors = {reader.settings.name: reader.mirror.error for reader in hub.loader.readers if reader.mirror}
    table([(name, error or "in sync") for name, error in errors.items()] or [("No remote source is configured.",)])
    if any(errors.values()):
        raise click.exceptions.Exit(1)

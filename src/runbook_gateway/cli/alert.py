"""`alert`."""

import sys

import click

from runbook_gateway.cli.opening import open_view
from runbook_gateway.cli.options import alerts_option, json_option, with_alert_rules, with_settings
from runbook_gateway.cli.output import say, say_json, table, warn
from runbook_gateway.cli.readings import keep_opening, print_reading
from runbook_gateway.documents.alerts.alert import MAX_BYTES
from runbook_gateway.errors import Refusal, SetupError
from runbook_gateway.settings import Settings
from runbook_gateway.tools.alert_misses import AlertCandidate
from runbook_gateway.tools.alert_results import AlertResult
from runbook_gateway.tools.read_runbook import read_whole
from runbook_gateway.tools.table import run_tool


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
    """Find an alert's runbook.

    NAME is the alert's name, or its notification as it arrived. With -, that is read from stdin.
    """
    if not all("=" in label for label in labels):
        raise click.UsageError("Write each --label as NAME=VALUE.")
    alert = _from_stdin() if name == "-" else name
    view = open_view(with_alert_rules(settings, alerts))
    warn(file.problem.at(file.path) for file in view.catalog.alert_rule_files if file.problem)
    given = dict(label.split("=", 1) for label in labels)
    try:
        result = run_tool(view, "find_runbook_for_alert", alert=alert, runbook_url=runbook_url, labels=given)
    except Refusal as refusal:
        if not as_json:
            refusal.message += _listed(refusal.details.get("candidates", []))
        raise
    reading = result["reading"]
    if reading and reading["next_cursor"]:
        # A reading is that of the first match.
        section = result["matches"][0]["section"]
        result["reading"] = read_whole(view, service=reading["service"], runbook=reading["runbook"], section=section)
        keep_opening(result["reading"], first_piece=reading)
    if as_json:
        say_json(result)
    else:
        _print(result)


def _from_stdin() -> str:
    # One byte more than the limit, so that the tool refuses it.
    data = sys.stdin.buffer.read(MAX_BYTES + 1)
    if b"\0" in data:
        raise SetupError("The notification is not UTF-8. Save it as UTF-8.")
    return data.decode(errors="replace")


def _listed(candidates: list[AlertCandidate]) -> str:
    lines = [f"\n  {each['citation']}  {each['title']}  ({each['match']})" for each in candidates]
    return "\nCandidates:" + "".join(lines) if lines else ""


def _print(result: AlertResult) -> None:
    rows = []
    for match in result["matches"]:
        doubt = "" if match["certain"] else ", not certain"
        rows.append((match["citation"], match["alert"] or "", f"matched by {match['matched_by']}{doubt}"))
    rows += [("no match", name, "") for name in result["unmatched"]]
    table(rows)
    rule = result["rule"]
    if rule:
        table([("expression", rule["expression"]), *rule["annotations"].items()])
    if result["reading"]:
        say("")
        print_reading(result["reading"])
    warn(result["warnings"])

"""`alert`."""

import click

from runbook_gateway.cli.opening import open_view
from runbook_gateway.cli.options import alerts_option, json_option, with_alert_rules, with_settings
from runbook_gateway.cli.output import say, say_json, table, warn
from runbook_gateway.cli.readings import print_reading
from runbook_gateway.settings import Settings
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
    """Find an alert's runbook."""
    if not all("=" in label for label in labels):
        raise click.UsageError("Write each --label as NAME=VALUE.")
    view = open_view(with_alert_rules(settings, alerts))
    warn(file.problem.at(file.path) for file in view.catalog.alert_rule_files if file.problem)
    given = dict(label.split("=", 1) for label in labels)
    result = run_tool(view, "find_runbook_for_alert", alert=name, runbook_url=runbook_url, labels=given)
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
        print_reading(reading)
    return warn(warning for warning in result["warnings"] if not reading or warning not in reading["warnings"])

"""`verify`."""

import click

from runbook_gateway.cli.opening import open_view
from runbook_gateway.cli.options import json_option, with_settings
from runbook_gateway.cli.output import say, say_json, warn
from runbook_gateway.settings import Settings
from runbook_gateway.tools.table import run_tool
from runbook_gateway.tools.verify_citation import Verification


@click.command("verify")
@click.argument("citation")
@with_settings
@click.option("--quote", help="Words that should be in the cited text.")
@click.option("--command", help="A command that should be one of its own, with only placeholders filled in.")
@json_option
def verify_command(settings: Settings, citation: str, quote: str | None, command: str | None, as_json: bool) -> None:
    """Check a citation. Fails unless its text still stands and holds the quote and the command."""
    result = run_tool(open_view(settings, citation), "verify_citation", citation=citation, quote=quote, command=command)
    if as_json:
        say_json(result)
    else:
        _print(result)
    is_missing_something = result["quote_found"] is False or result["command_found"] is False
    if result["status"] in ("superseded", "withdrawn") or is_missing_something:
        raise click.exceptions.Exit(1)


def _print(result: Verification) -> None:
    verdict = f"{result['status']}: {result['message']}"
    if result["quote_found"]:
        verdict += " The quote is in it."
    if result["command_found"]:
        verdict += " The command is in it."
    say(verdict)
    command = result["command"]
    if command and command["written"]:
        label = "written" if result["command_found"] else "nearest"
        say(f"{label}: {command['written']}")
        for placeholder, value in command["values"].items():
            say(f"  {placeholder} = {value}")
    if command and command["destructive"]:
        warn(["The command is destructive."])
    warn(result["warnings"])

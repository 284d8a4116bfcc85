"""`verify`."""

from typing import cast

import click

from runbook_gateway.cli.opening import open_view
from runbook_gateway.cli.options import json_option, with_settings
from runbook_gateway.cli.output import say, say_json, warn
from runbook_gateway.settings import Settings
from runbook_gateway.tools.command_checks import OneOfCommands
from runbook_gateway.tools.table import run_tool
from runbook_gateway.tools.verify_citation import Verification


@click.command("verify")
@click.argument("citation")
@with_settings
@click.option("--quote", help="Words that should be in the cited text.")
@click.option("--command", help="One or more commands, to compare with its own.")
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
    commands = result.get("commands", [])
    is_several = len(commands) > 1
    if result["command_found"]:
        verdict += " The commands are in it, in this order." if is_several else " The command is in it."
    say(verdict)
    if result["command"] and not is_several:
        commands = [cast(OneOfCommands, result["command"])]
    for number, command in enumerate(commands, start=1):
        if is_several:
            say(f"{number}. {command['match']}: {command['proposed']}")
        _print_command(command, margin="   " if is_several else "")
    for skipped in result.get("skipped", []):
        say(f"skipped: {skipped}")
    if any(command["destructive"] for command in commands):
        warn(["A command is destructive." if is_several else "The command is destructive."])
    warn(result["warnings"])


def _print_command(command: OneOfCommands, margin: str) -> None:
    from runbook_gateway.documents.commands.alignment import Difference, describe

    if command["written"] is None:
        return
    label = "nearest" if command["match"] == "changed" else "written"
    if command["inline"]:
        label += ", in inline code"
    if command["written"] != command.get("proposed"):
        say(f"{margin}{label}: {command['written']}")
    for placeholder, value in command["values"].items():
        say(f"{margin}  {placeholder} = {value}")
    if command["differences"]:
        say(f"{margin}  yours {describe([Difference(**difference) for difference in command['differences']])}")

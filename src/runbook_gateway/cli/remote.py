"""`discover` and `tools`: the network client's commands."""

import json
from typing import Any

import click

from runbook_gateway.cli.output import say_json
from runbook_gateway.settings import TOKEN_VARIABLE

_timeout_option = click.option("--timeout", type=click.FloatRange(0, min_open=True), default=30.0, metavar="SECONDS")
# Accepted, as on the other commands, though this is the only form.
_json_option = click.option("--json", is_flag=True, hidden=True, expose_value=False)
_EPILOG = f"A bearer token is taken from ${TOKEN_VARIABLE}."


@click.command("discover", epilog=_EPILOG)
@click.argument("url")
@_timeout_option
@_json_option
def discover_command(url: str, timeout: float) -> None:
    """Describe any MCP server."""
    from runbook_gateway import client

    say_json(client.ask(url, timeout, client.describe))


@click.group("tools", epilog=_EPILOG)
def tools_command() -> None:
    """List or call any MCP server's tools."""


@tools_command.command("list")
@click.argument("url")
@_timeout_option
@_json_option
def list_tools(url: str, timeout: float) -> None:
    """List the tools."""
    from runbook_gateway import client

    say_json(client.ask(url, timeout, client.list_tools))


@tools_command.command("call")
@click.argument("url")
@click.argument("name")
@click.argument("arguments", metavar="[JSON]", default="{}")
@_timeout_option
@_json_option
def call_tool(url: str, name: str, arguments: str, timeout: float) -> None:
    """Call a tool."""
    try:
        given: Any = json.loads(arguments)
    except (ValueError, RecursionError):
        given = None
    if not isinstance(given, dict):
        raise click.UsageError("""The arguments must be a JSON object, such as '{"service": "checkout"}'.""")
    from runbook_gateway import client

    answer = client.ask(url, timeout, lambda session: client.call_tool(session, name, given))
    say_json(answer.value)
    if answer.is_error:
        raise click.exceptions.Exit(1)

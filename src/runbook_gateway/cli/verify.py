"""`verify`."""

import click

from runbook_gateway.cli.opening import open_view
from runbook_gateway.cli.options import json_option, with_settings
from runbook_gateway.cli.output import say, say_json, warn
from runbook_gateway.settings import Settings
from runbook_gateway.tools.table import run_tool


@click.command("verify")
@click.argument("citation")
@with_settings
@click.option("--quote", help="Words that should be in the cited text.")
@json_option
def verify_command(settings: Settings, citation: str, quote: str | None, as_json: bool) -> None:
    """Check a citation. Fails unless its text still stands and holds the quote."""
    result = run_tool(open_view(settings, citation), "verify_citation", citation=citation, quote=quote)
    if as_json:
        say_json(result)
    else:
        say(f"{result['status']}: {result['message']}" + (" The quote is in it." if result["quote_found"] else ""))
        warn(result["warnings"])
    if result["status"] in ("superseded", "withdrawn") or result["quote_found"] is False:
        raise click.exceptions.Exit(1)

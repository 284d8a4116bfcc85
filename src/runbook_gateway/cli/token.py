"""`token`."""

import hashlib
import json
import secrets

import click

from runbook_gateway.cli.output import say


@click.command("token")
@click.argument("name")
@click.option("--group", "groups", multiple=True, help="A group for `access` rules to match.")
def token_command(name: str, groups: tuple[str, ...]) -> None:
    """Make a bearer token, and print its `auth.tokens` entry."""
    token = "rbg_" + secrets.token_urlsafe(32)
    digest = hashlib.sha256(token.encode()).hexdigest()
    # stdout may be on its way into the configuration, where the token must not go.
    say(f"# The token, shown only this once:\n# {token}", err=True)
    say("auth:")
    say("  tokens:")
    say(f"    - name: {json.dumps(name, ensure_ascii=False)}")
    say(f'      sha256: "{digest}"')
    say(f"      groups: {json.dumps(groups, ensure_ascii=False)}")

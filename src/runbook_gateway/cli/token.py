"""`token`."""

import hashlib
import json
import secrets
import sys

import click

from runbook_gateway.cli.output import say


@click.command("token")
@click.argument("name")
@click.option("--group", "groups", multiple=True, help="A group for `access` rules to match.")
def token_command(name: str, groups: tuple[str, ...]) -> None:
    """Make a bearer token, and print its `auth.tokens` entry."""
    token = "rbg_" + secrets.token_urlsafe(32)
    digest = hashlib.sha256(token.encode()).hexdigest()
    # Output that is redirected to a file is on its way into the configuration, where the token must not go.
    say(f"# The token, shown only this once:\n# {token}", err=sys.stdout.seekable())
    quoted_name, quoted_groups = (json.dumps(value, ensure_ascii=False) for value in (name, groups))
    say(f'auth:\n  tokens:\n    - name: {quoted_name}\n      sha256: "{digest}"\n      groups: {quoted_groups}')

"""`sync`."""

import click

from runbook_gateway.cli.options import with_settings
from runbook_gateway.cli.output import table
from runbook_gateway.runtime.runtime import Runtime
from runbook_gateway.settings import Settings


@click.command("sync")
@with_settings
def sync_command(settings: Settings) -> None:
    """Fetch the remote sources now, however long they take."""
    runtime = Runtime(settings, with_history=False)
    runtime.fetch()
    errors = {source.settings.name: mirror.error for source, mirror in runtime.remotes.items()}
    table([(name, error or "in sync") for name, error in errors.items()] or [("No remote source is configured.",)])
    if any(errors.values()):
        raise click.exceptions.Exit(1)

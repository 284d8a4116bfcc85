"""`serve`."""

import click

from runbook_gateway.cli.options import with_settings
from runbook_gateway.cli.output import queued_logging
from runbook_gateway.errors import SetupError
from runbook_gateway.runtime.reporting import report
from runbook_gateway.runtime.runtime import Runtime
from runbook_gateway.settings import Settings
from runbook_gateway.text import counted


@click.command("serve")
@with_settings
@click.option("--strict", is_flag=True, help="Refuse to start if any file is invalid.")
@click.option("--http", "over_http", is_flag=True, help="Serve at /mcp instead of on stdio.")
@click.option("--host", help="The address to listen on. By default, loopback.")
@click.option("--port", type=click.IntRange(1, 65535), help="By default, 8000.")
def serve_command(settings: Settings, strict: bool, over_http: bool, host: str | None, port: int | None) -> None:
    """Run the MCP server."""
    if not over_http and (host or port):
        raise click.UsageError("--host and --port need --http.")
    flags = {"host": host or settings.http.host, "port": port or settings.http.port}
    settings = settings.model_copy(update={"http": settings.http.model_copy(update=flags)})
    with queued_logging(as_json=over_http) as stderr:
        runtime = Runtime(settings)
        _refuse_unfit_catalog(runtime, strict)
        # Imported last: mistakes are reported at once, and `git log` runs during this slow import.
        from runbook_gateway.server.run import run

        run(runtime, over_http, stderr)


def _refuse_unfit_catalog(runtime: Runtime, strict: bool) -> None:
    catalog = runtime.snapshot.catalog
    report(catalog)
    has_remote = any(source.git for source in runtime.settings.sources)
    if all(entry.fault for entry in catalog.entries) and not has_remote:
        raise SetupError("There is no valid runbook to serve. Fix the files named above.")
    if strict and catalog.invalid:
        invalid = counted(len(catalog.invalid), "invalid file")
        raise click.ClickException(f"Not starting, because of --strict and {invalid}.")

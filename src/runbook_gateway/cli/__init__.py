"""The `runbook-gateway` command."""

import gc
import importlib
import os
import sys

import click

from runbook_gateway import __version__

# Start-up makes many objects and almost no garbage.
_OBJECTS_BETWEEN_COLLECTIONS = 2_000_000
# Each command's module is imported only when it is run, since imports are most of a command's time.
_MODULES = {
    "init": "init",
    "serve": "serve",
    "list": "read",
    "show": "read",
    "search": "search",
    "alert": "alert",
    "history": "read",
    "verify": "verify",
    "sync": "sync",
    "check": "review",
    "diff": "review",
    "report": "report",
    "new": "new",
    "connect": "connect",
    "hook": "hook",
    "schema": "schema",
    "token": "token",
    "discover": "remote",
    "tools": "remote",
    "incident": "incident",
}


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_MODULES)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _MODULES:
            return None
        module = importlib.import_module(f"{__name__}.{_MODULES[cmd_name]}")
        command: click.Command = getattr(module, f"{cmd_name}_command")
        return command

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        # Click suggests from the commands that are registered, and ours are not until they are run.
        if args[0] not in _MODULES:
            self.commands = {name: click.Command(name) for name in _MODULES}
        return super().resolve_command(ctx, args)

    def invoke(self, ctx: click.Context) -> object:
        from runbook_gateway.cli.output import reporting_failures

        with reporting_failures(ctx):
            return super().invoke(ctx)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="runbook-gateway")
def cli() -> None:
    """Serve a team's runbooks to AI assistants, with cited revisions."""


def main() -> None:
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    # We use no plugin, and pydantic would open every installed package's metadata to look for one.
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "__all__")
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(encoding="utf-8", errors="backslashreplace")  # type: ignore[union-attr]
    try:
        cli(prog_name="runbook-gateway")
    finally:
        # Spares the interpreter a last collection of everything on its way out.
        gc.freeze()

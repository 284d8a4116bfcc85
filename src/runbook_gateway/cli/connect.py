"""`connect`."""

import json
import os
import shlex
import shutil
import sys
from pathlib import Path

import click

from runbook_gateway.assistants import CLIENTS, HOOK_FORMATS, usual_name
from runbook_gateway.assistants.entries import HttpServer, LocalServer, Server
from runbook_gateway.cli.options import place_options
from runbook_gateway.cli.output import say
from runbook_gateway.loading.loader import Loader
from runbook_gateway.settings import TOKEN_VARIABLE, Settings, config_file, load_settings

# Python's arguments. -P keeps the client's working directory off the import path.
_GATEWAY = ["-P", "-m", "runbook_gateway"]
# What Git needs to reach a remote as it does in a terminal, and where the caches are.
_SESSION_VARIABLES = [
    *("SSH_AUTH_SOCK", "GIT_SSH", "GIT_SSH_COMMAND", "GIT_CONFIG_GLOBAL", "DBUS_SESSION_BUS_ADDRESS"),
    *("HTTPS_PROXY", "HTTP_PROXY", "ALL_PROXY", "NO_PROXY", "https_proxy", "http_proxy", "all_proxy", "no_proxy"),
    *("GIT_SSL_CAINFO", "SSL_CERT_FILE", "SSL_CERT_DIR"),
    *("XDG_CACHE_HOME", "XDG_CONFIG_HOME", "HF_HOME"),
]


@click.command("connect", context_settings={"token_normalize_func": usual_name})
@click.argument("name", metavar="CLIENT", type=click.Choice(list(CLIENTS)))
@place_options
@click.option("--url", help="Connect to a gateway that is already serving HTTP.")
@click.option("--token", "with_token", is_flag=True, help=f"With --url: send ${TOKEN_VARIABLE} instead of using OAuth.")
@click.option("--hooks", "with_hooks", is_flag=True, help="Print the hook that brings an alert's runbook instead.")
@click.option("--guard", "with_guard", is_flag=True, help="As --hooks, with the hook that checks shell commands too.")
def connect_command(
    name: str,
    runbooks: Path | None,
    config: Path | None,
    url: str | None,
    with_token: bool,
    with_hooks: bool,
    with_guard: bool,
) -> None:
    """Print the entry for a client's configuration.

    CLIENT is cursor, vscode, claude-code, claude-desktop, codex, gemini, copilot or holmes.
    The client's own command or install link, where it has one, goes to stderr.
    """
    if with_token and not url:
        raise click.UsageError("--token needs --url.")
    if with_hooks or with_guard:
        if url:
            raise click.UsageError("Hooks read the runbooks on this machine. Give --config or --runbooks, not --url.")
        _print_hooks(name, runbooks, config, with_guard)
    elif url:
        _print_entry(name, HttpServer(url, TOKEN_VARIABLE if with_token else None))
    else:
        _print_entry(name, _local_server(runbooks, config))


def _print_entry(name: str, server: Server) -> None:
    client = CLIENTS[name]
    file_text = client.file_text(server)
    say(f"Add this to {client.file}:", err=True)
    say(file_text)
    if client.hooks and isinstance(server, LocalServer):
        say("\nWith --hooks or --guard, this command prints the hooks, which work without being asked.", err=True)
    shortcut = client.shortcut(server)
    if shortcut:
        say(f"\n{shortcut}", err=True)


def _print_hooks(name: str, runbooks: Path | None, config: Path | None, with_guard: bool) -> None:
    if name not in HOOK_FORMATS:
        raise click.UsageError(f"There are no hooks for {name}. There are for {', '.join(HOOK_FORMATS)}.")
    hooks = HOOK_FORMATS[name]
    settings = _working_settings(runbooks, config)
    command = shlex.join([sys.executable, *_GATEWAY, "hook", name, *_place_arguments(settings, runbooks, config)])
    say(f"Add this to {hooks.file}:", err=True)
    say(json.dumps(hooks.settings(command, with_guard), indent=2))
    say(f"\n{hooks.needs}", err=True)
    if any(source.git for source in settings.sources):
        say("Hooks never fetch. The server, or `runbook-gateway sync`, keeps a remote source up to date.", err=True)


def _local_server(runbooks: Path | None, config: Path | None) -> LocalServer:
    settings = _working_settings(runbooks, config)
    return LocalServer(
        command=sys.executable,
        arguments=[*_GATEWAY, "serve", *_place_arguments(settings, runbooks, config)],
        environment=_path_to_git(),
        inherited=_SESSION_VARIABLES,
        has_remote_sources=any(source.git for source in settings.sources),
    )


def _working_settings(runbooks: Path | None, config: Path | None) -> Settings:
    settings = load_settings(config, runbooks)
    # A mistake is better seen here than in the client's log.
    Loader(settings, with_history=False).first_load()
    return settings


def _place_arguments(settings: Settings, runbooks: Path | None, config: Path | None) -> list[str]:
    """Gives the options that find the same runbooks from any folder."""
    arguments = []
    file = config_file(config)
    if file:
        arguments += ["--config", os.path.abspath(file)]
    if runbooks or not file:
        arguments += ["--runbooks", settings.sources[0].path]
    return arguments


def _path_to_git() -> dict[str, str]:
    """A desktop client may pass on no PATH, and then only the system's own folders are searched."""
    git = shutil.which("git")
    if git is None or shutil.which("git", path=os.defpath):
        return {}
    return {"PATH": os.path.dirname(git) + os.pathsep + os.defpath}

"""`connect`."""

import os
import shutil
import sys
from pathlib import Path

import click

from runbook_gateway.cli.options import place_options
from runbook_gateway.cli.output import say
from runbook_gateway.loading.loader import Loader
from runbook_gateway.onboarding.clients import CLIENTS, HttpServer, LocalServer, Server
from runbook_gateway.settings import TOKEN_VARIABLE, config_file, load_settings

_OTHER_NAMES = {"vs-code": "vscode", "gemini-cli": "gemini"}
# What Git needs to reach a remote as it does in a terminal, and where the caches are.
_SESSION_VARIABLES = [
    *("SSH_AUTH_SOCK", "GIT_SSH", "GIT_SSH_COMMAND", "GIT_CONFIG_GLOBAL", "DBUS_SESSION_BUS_ADDRESS"),
    *("HTTPS_PROXY", "HTTP_PROXY", "ALL_PROXY", "NO_PROXY", "https_proxy", "http_proxy", "all_proxy", "no_proxy"),
    *("GIT_SSL_CAINFO", "SSL_CERT_FILE", "SSL_CERT_DIR"),
    *("XDG_CACHE_HOME", "XDG_CONFIG_HOME", "HF_HOME"),
]


def _usual_name(word: str) -> str:
    return _OTHER_NAMES.get(word, word)


@click.command("connect", context_settings={"token_normalize_func": _usual_name})
@click.argument("name", metavar="CLIENT", type=click.Choice(list(CLIENTS)))
@place_options
@click.option("--url", help="Connect to a gateway that is already serving HTTP.")
@click.option("--token", "with_token", is_flag=True, help=f"With --url: send ${TOKEN_VARIABLE} instead of using OAuth.")
def connect_command(name: str, runbooks: Path | None, config: Path | None, url: str | None, with_token: bool) -> None:
    """Print the entry for a client's configuration.

    CLIENT is cursor, vscode, claude-code, claude-desktop, codex or gemini.
    The client's own command or install link, where it has one, goes to stderr.
    """
    if with_token and not url:
        raise click.UsageError("--token needs --url.")
    server: Server = HttpServer(url, with_token) if url else _local_server(runbooks, config)
    client = CLIENTS[name]
    file_text = client.file_text(server)
    say(f"Add this to {client.file}:", err=True)
    say(file_text)
    shortcut = client.shortcut(server)
    if shortcut:
        say(f"\n{shortcut}", err=True)


def _local_server(runbooks: Path | None, config: Path | None) -> LocalServer:
    settings = load_settings(config, runbooks)
    # A mistake is better seen here than in the client's log.
    Loader(settings, with_history=False).first_load()

    # -P keeps the client's working directory off the import path.
    arguments = ["-P", "-m", "runbook_gateway", "serve"]
    file = config_file(config)
    if file:
        arguments += ["--config", os.path.abspath(file)]
    if runbooks or not file:
        arguments += ["--runbooks", settings.sources[0].path]
    return LocalServer(
        command=sys.executable,
        arguments=arguments,
        environment=_path_to_git(),
        inherited=_SESSION_VARIABLES,
        has_remote_sources=any(source.git for source in settings.sources),
    )


def _path_to_git() -> dict[str, str]:
    """A desktop client may pass on no PATH, and then only the system's own folders are searched."""
    git = shutil.which("git")
    if git is None or shutil.which("git", path=os.defpath):
        return {}
    return {"PATH": os.path.dirname(git) + os.pathsep + os.defpath}

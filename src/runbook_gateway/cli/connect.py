"""`connect`."""

import json
import os
import shutil
import sys
from pathlib import Path
from typing import Any

import click

from runbook_gateway.cli.options import place_options
from runbook_gateway.cli.output import say, say_json
from runbook_gateway.errors import SetupError
from runbook_gateway.loading.loader import Loader
from runbook_gateway.settings import TOKEN_VARIABLE, config_file, load_settings

_SERVER_NAME = "runbooks"
_CLIENT_FILES = {
    "cursor": ".cursor/mcp.json or ~/.cursor/mcp.json",
    "vscode": ".vscode/mcp.json",
    "claude-code": ".mcp.json",
    "claude-desktop": "claude_desktop_config.json",
    "codex": "~/.codex/config.toml",
    "gemini": ".gemini/settings.json or ~/.gemini/settings.json",
}
_OTHER_NAMES = {"vs-code": "vscode", "gemini-cli": "gemini"}


def _stdio_entry(runbooks: Path | None, config: Path | None) -> dict[str, Any]:
    settings, file = load_settings(config, runbooks), config_file(config)
    Loader(settings, with_history=False).first_load()
    # -P keeps the client's working directory off the import path.
    arguments = ["-P", "-m", "runbook_gateway", "serve"]
    arguments += ["--config", os.path.abspath(file)] if file else []
    arguments += ["--runbooks", settings.sources[0].path] if runbooks or not file else []
    entry: dict[str, Any] = {"command": sys.executable, "args": arguments}
    # A desktop client may pass on no PATH, and then only the system's own folders are searched.
    if (git := shutil.which("git")) and not shutil.which("git", path=os.defpath):
        entry["env"] = {"PATH": os.path.dirname(git) + os.pathsep + os.defpath}
    return entry


def _http_entry(client: str, url: str, with_token: bool) -> dict[str, Any]:
    if client == "claude-desktop":
        raise SetupError(f"Claude Desktop has no file entry for HTTP. Add {url} under Settings, Connectors.")
    entry: dict[str, Any] = {"url": url} if client in ("cursor", "codex") else {"type": "http", "url": url}
    if with_token and client == "codex":
        entry["bearer_token_env_var"] = TOKEN_VARIABLE
    elif with_token:
        variable = f"env:{TOKEN_VARIABLE}" if client in ("cursor", "vscode") else TOKEN_VARIABLE
        entry["headers"] = {"Authorization": f"Bearer ${{{variable}}}"}
    return entry


def _toml(value: Any) -> str:
    if isinstance(value, dict):
        return "{ " + ", ".join(f"{key} = {_toml(item)}" for key, item in value.items()) + " }"
    # JSON's strings and lists of them are TOML too.
    return json.dumps(value, ensure_ascii=False)


@click.command("connect", context_settings={"token_normalize_func": lambda word: _OTHER_NAMES.get(word, word)})
@click.argument("client", type=click.Choice(list(_CLIENT_FILES)))
@place_options
@click.option("--url", help="Connect to a gateway that is already serving HTTP.")
@click.option("--token", "with_token", is_flag=True, help=f"With --url: send ${TOKEN_VARIABLE} instead of using OAuth.")
def connect_command(client: str, runbooks: Path | None, config: Path | None, url: str | None, with_token: bool) -> None:
    """Print the entry for a client's configuration."""
    if with_token and not url:
        raise click.UsageError("--token needs --url.")
    entry = _http_entry(client, url, with_token) if url else _stdio_entry(runbooks, config)
    say(f"Add this to {_CLIENT_FILES[client]}:", err=True)
    if client == "codex":
        say("\n".join([f"[mcp_servers.{_SERVER_NAME}]", *(f"{key} = {_toml(value)}" for key, value in entry.items())]))
    elif client == "vscode":
        say_json({"servers": {_SERVER_NAME: {"type": "stdio"} | entry}})
    else:
        say_json({"mcpServers": {_SERVER_NAME: entry}})

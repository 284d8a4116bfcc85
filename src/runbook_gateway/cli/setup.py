"""Getting started: `new`, `connect`, `schema` and `token`."""

import hashlib
import json
import os
import secrets
import shutil
import sys
from datetime import date
from pathlib import Path
from typing import Any

import click

from runbook_gateway.catalog.loader import Loader
from runbook_gateway.cli.options import place_options, with_settings
from runbook_gateway.cli.output import say, say_json
from runbook_gateway.documents.front_matter import FrontMatter
from runbook_gateway.errors import Refusal, SetupError
from runbook_gateway.ids import id_for, written_id
from runbook_gateway.settings import TOKEN_VARIABLE, Settings, config_file, load_settings

_SERVER_NAME = "runbooks"
_TEMPLATE = """\
---
title: {title}
status: draft
owner: {owner}
alerts: []
last_reviewed: {today}
review_every: 180 days
---
# {heading}

## Impact

TODO: who is affected, and how urgent is it?

## Diagnosis

TODO: what to check, in order, with the exact commands.

## Mitigation

TODO: each step, how to tell that it worked, and how to undo it.

## Escalation

TODO: whom to call, and when.
"""
_CLIENT_FILES = {
    "cursor": ".cursor/mcp.json or ~/.cursor/mcp.json",
    "vscode": ".vscode/mcp.json",
    "claude-code": ".mcp.json",
    "claude-desktop": "claude_desktop_config.json",
    "codex": "~/.codex/config.toml",
    "gemini": ".gemini/settings.json or ~/.gemini/settings.json",
}
_OTHER_NAMES = {"vs-code": "vscode", "gemini-cli": "gemini"}


@click.command("new")
@click.argument("name", metavar="ID")
@with_settings
@click.option("--owner", default="", help="The team that owns it.")
def new_command(settings: Settings, name: str, owner: str) -> None:
    """Start a runbook, as a draft."""
    wanted = written_id(name)
    source = next((s for s in settings.sources if not s.git and s.may_supply(wanted.service)), None)
    if source is None:
        raise SetupError(f"No local source may supply the service {wanted.service!r}. Give --runbooks DIR.")
    relative = str(wanted).removeprefix(source.prefix) + ".md"
    path = Path(source.path, relative)
    plain = all(part and part[0] != "." and "\\" not in part for part in relative.split("/"))
    if not (
        plain
        and wanted.is_usable
        and relative != "readme.md"
        and path.resolve().is_relative_to(Path(source.path).resolve())
    ):
        raise Refusal("invalid_arguments", "An ID is SERVICE or SERVICE/NAME, such as checkout or db/restore.")
    taken = Loader(settings, with_history=False).load().get(id_for(relative, None, source.prefix))
    if taken or os.path.lexists(path):
        raise Refusal("invalid_arguments", f"{wanted} already exists, in {taken.path if taken else path}. Edit that.")
    heading = str(wanted).replace("/", ": ").replace("-", " ")
    heading = heading[0].upper() + heading[1:]
    quoted = {key: json.dumps(text, ensure_ascii=False) for key, text in (("title", heading), ("owner", owner))}
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("x", encoding="utf-8", newline="\n") as file:
            file.write(_TEMPLATE.format(heading=heading, today=date.today(), **quoted))
    except OSError as error:
        raise SetupError(f"Cannot write {path}: {error.strerror}.") from None
    say(str(path))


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


@click.command("schema")
@click.argument("which", type=click.Choice(["front-matter", "config"]), required=False)
def schema_command(which: str | None) -> None:
    """Print the JSON Schemas, or one of them."""
    schemas = {"front-matter": FrontMatter.model_json_schema(), "config": Settings.model_json_schema()}
    say_json(schemas[which] if which else schemas)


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

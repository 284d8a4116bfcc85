"""How each MCP client is told about a server: an entry in its file, and its own command or link."""

import base64
import json
import shlex
from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlencode

from runbook_gateway.errors import SetupError
from runbook_gateway.settings import TOKEN_VARIABLE

SERVER_NAME = "runbooks"
Json = dict[str, Any]


@dataclass(frozen=True)
class LocalServer:
    """The client starts it, and talks to it on stdio."""

    command: str
    arguments: list[str]
    # Variables with a fixed value.
    environment: dict[str, str]
    # The names of those that it needs from the user's session, for a client that drops the rest.
    inherited: list[str]
    has_remote_sources: bool


@dataclass(frozen=True)
class HttpServer:
    url: str
    sends_token: bool


Server = LocalServer | HttpServer


class Client(ABC):
    # Where its entry goes.
    file: str
    _servers_key = "mcpServers"
    # How its file refers to a variable.
    _token = f"${{{TOKEN_VARIABLE}}}"

    def file_text(self, server: Server) -> str:
        """Raises SetupError."""
        return json.dumps({self._servers_key: {SERVER_NAME: self._entry(server)}}, indent=2)

    @abstractmethod
    def shortcut(self, server: Server) -> str | None:
        """What to do instead of editing the file, if the client offers anything."""

    def _entry(self, server: Server) -> Json:
        if isinstance(server, HttpServer):
            return self._http_entry(server)
        return self._local_entry(server)

    def _local_entry(self, server: LocalServer) -> Json:
        entry: Json = {"command": server.command, "args": server.arguments}
        if server.environment:
            entry["env"] = server.environment
        return entry

    def _http_entry(self, server: HttpServer) -> Json:
        entry: Json = {"type": "http", "url": server.url}
        if server.sends_token:
            entry["headers"] = {"Authorization": f"Bearer {self._token}"}
        return entry

    def _http_words(self, server: HttpServer) -> list[str]:
        """For `claude mcp add` and `gemini mcp add`, which agree here."""
        words = ["--scope", "user", "--transport", "http", SERVER_NAME, server.url]
        if server.sends_token:
            # Last, since the option takes every word that follows it.
            words += ["--header", f"Authorization: Bearer {self._token}"]
        return words


def _to_run(*words: str) -> str:
    return f"Or run:\n{shlex.join(words)}"


def _env_options(server: LocalServer) -> list[str]:
    options = []
    for name, value in server.environment.items():
        options += ["--env", f"{name}={value}"]
    return options


class _Cursor(Client):
    file = ".cursor/mcp.json or ~/.cursor/mcp.json"
    _token = f"${{env:{TOKEN_VARIABLE}}}"

    def _http_entry(self, server: HttpServer) -> Json:
        entry = super()._http_entry(server)
        del entry["type"]
        return entry

    def shortcut(self, server: Server) -> str:
        config = base64.b64encode(json.dumps(self._entry(server)).encode())
        query = urlencode({"name": SERVER_NAME, "config": config})
        return f"Or open this link:\ncursor://anysphere.cursor-deeplink/mcp/install?{query}"


class _VsCode(Client):
    file = ".vscode/mcp.json"
    _servers_key = "servers"
    _token = f"${{env:{TOKEN_VARIABLE}}}"

    def _local_entry(self, server: LocalServer) -> Json:
        return {"type": "stdio", **super()._local_entry(server)}

    def shortcut(self, server: Server) -> str:
        return _to_run("code", "--add-mcp", json.dumps({"name": SERVER_NAME, **self._entry(server)}))


class _ClaudeCode(Client):
    file = ".mcp.json"

    def shortcut(self, server: Server) -> str:
        if isinstance(server, HttpServer):
            return _to_run("claude", "mcp", "add", *self._http_words(server))
        # Straight before the name, --env would take that for another variable.
        options = [*_env_options(server), "--scope", "user"]
        return _to_run("claude", "mcp", "add", *options, SERVER_NAME, "--", server.command, *server.arguments)


class _ClaudeDesktop(Client):
    file = "claude_desktop_config.json"

    def _http_entry(self, server: HttpServer) -> Json:
        raise SetupError(f"Claude Desktop has no file entry for HTTP. Add {server.url} under Settings, Connectors.")

    def shortcut(self, server: Server) -> None:
        return None


class _Codex(Client):
    file = "~/.codex/config.toml"

    def file_text(self, server: Server) -> str:
        lines = [f"[mcp_servers.{SERVER_NAME}]"]
        for key, value in self._entry(server).items():
            lines.append(f"{key} = {_toml(value)}")
        return "\n".join(lines)

    def _local_entry(self, server: LocalServer) -> Json:
        return {**super()._local_entry(server), "env_vars": server.inherited}

    def _http_entry(self, server: HttpServer) -> Json:
        entry = {"url": server.url}
        if server.sends_token:
            entry["bearer_token_env_var"] = TOKEN_VARIABLE
        return entry

    def shortcut(self, server: Server) -> str:
        words = ["codex", "mcp", "add", SERVER_NAME]
        if isinstance(server, HttpServer):
            words += ["--url", server.url]
            if server.sends_token:
                words += ["--bearer-token-env-var", TOKEN_VARIABLE]
            return _to_run(*words)
        if server.has_remote_sources:
            return "Edit the file: `codex mcp add` cannot set `env_vars`, which fetching a remote source needs."
        return _to_run(*words, *_env_options(server), "--", server.command, *server.arguments)


def _toml(value: Any) -> str:
    if isinstance(value, dict):
        pairs = [f"{key} = {_toml(item)}" for key, item in value.items()]
        return "{ " + ", ".join(pairs) + " }"
    # JSON's strings and lists of them are TOML too.
    return json.dumps(value, ensure_ascii=False)


class _Gemini(Client):
    file = ".gemini/settings.json or ~/.gemini/settings.json"

    def shortcut(self, server: Server) -> str:
        if isinstance(server, HttpServer):
            return _to_run("gemini", "mcp", "add", *self._http_words(server))
        options = [*_env_options(server), "--scope", "user"]
        # Unlike the others, it wants the program before the `--`.
        return _to_run("gemini", "mcp", "add", *options, SERVER_NAME, server.command, "--", *server.arguments)


CLIENTS: dict[str, Client] = {
    "cursor": _Cursor(),
    "vscode": _VsCode(),
    "claude-code": _ClaudeCode(),
    "claude-desktop": _ClaudeDesktop(),
    "codex": _Codex(),
    "gemini": _Gemini(),
}

"""How an assistant is told about a server: an entry in its file, and its own command or link."""

import json
import shlex
from dataclasses import dataclass

from runbook_gateway.assistants.hook_format import HookFormat, Json

SERVER_NAME = "runbooks"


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
    # The name of the variable that holds a token. With None, the client signs in by OAuth.
    token_variable: str | None


Server = LocalServer | HttpServer


class Assistant:
    # Where its entry goes.
    file: str
    # None if we have no hooks for it.
    hooks: HookFormat | None = None
    _servers_key = "mcpServers"

    def file_text(self, server: Server) -> str:
        """Raises SetupError."""
        return json.dumps({self._servers_key: {SERVER_NAME: self._entry(server)}}, indent=2)

    def shortcut(self, server: Server) -> str | None:
        """Says what to do instead of editing the file, if the client offers anything."""
        return None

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
        return {"type": "http", **self._address(server)}

    def _address(self, server: HttpServer) -> Json:
        address: Json = {"url": server.url}
        if server.token_variable:
            address["headers"] = {"Authorization": f"Bearer {self._variable(server.token_variable)}"}
        return address

    def _variable(self, name: str) -> str:
        """Gives the way in which the client's file refers to an environment variable."""
        return f"${{{name}}}"

    def _http_words(self, server: HttpServer) -> list[str]:
        """Gives the words after `mcp add`, on which Claude Code, Gemini CLI and Copilot CLI agree."""
        words = ["--transport", "http", SERVER_NAME, server.url]
        if server.token_variable:
            # Last, since the option takes every word that follows it.
            words += ["--header", f"Authorization: Bearer {self._variable(server.token_variable)}"]
        return words


def to_run(*words: str) -> str:
    return f"Or run:\n{shlex.join(words)}"


def env_options(server: LocalServer) -> list[str]:
    options = []
    for name, value in server.environment.items():
        options += ["--env", f"{name}={value}"]
    return options

"""Codex."""

import json
from typing import Any

from runbook_gateway.assistants.entries import (
    SERVER_NAME,
    Assistant,
    HttpServer,
    LocalServer,
    Server,
    env_options,
    to_run,
)
from runbook_gateway.assistants.hook_format import HookFormat, Json


class _CodexHooks(HookFormat):
    file = "~/.codex/hooks.json"
    needs = "Codex skips a hook, in silence, until you trust it: start Codex and review it under /hooks."
    # It cuts the middle out of anything over 2,500 tokens, and counts four bytes as one.
    context_bytes = 10_000
    can_ask = False


class Codex(Assistant):
    file = "~/.codex/config.toml"
    hooks = _CodexHooks()

    def file_text(self, server: Server) -> str:
        lines = [f"[mcp_servers.{SERVER_NAME}]"]
        for key, value in self._entry(server).items():
            lines.append(f"{key} = {_toml(value)}")
        return "\n".join(lines)

    def _local_entry(self, server: LocalServer) -> Json:
        return {**super()._local_entry(server), "env_vars": server.inherited}

    def _http_entry(self, server: HttpServer) -> Json:
        entry = {"url": server.url}
        if server.token_variable:
            entry["bearer_token_env_var"] = server.token_variable
        return entry

    def shortcut(self, server: Server) -> str:
        words = ["codex", "mcp", "add", SERVER_NAME]
        if isinstance(server, HttpServer):
            words += ["--url", server.url]
            if server.token_variable:
                words += ["--bearer-token-env-var", server.token_variable]
            return to_run(*words)
        if server.has_remote_sources:
            return "Edit the file: `codex mcp add` cannot set `env_vars`, which fetching a remote source needs."
        return to_run(*words, *env_options(server), "--", server.command, *server.arguments)


def _toml(value: Any) -> str:
    if isinstance(value, dict):
        pairs = [f"{key} = {_toml(item)}" for key, item in value.items()]
        return "{ " + ", ".join(pairs) + " }"
    # JSON's strings and lists of them are TOML too.
    return json.dumps(value, ensure_ascii=False)

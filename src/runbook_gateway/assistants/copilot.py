"""GitHub Copilot CLI."""

import json
from contextlib import suppress

from runbook_gateway.assistants.entries import SERVER_NAME, Assistant, HttpServer, Server, env_options, to_run
from runbook_gateway.assistants.hook_format import TIMEOUT_SECONDS, HookFormat, Json, command_in, prompt_in
from runbook_gateway.hooks.events import PromptEvent, ShellEvent


class _CopilotHooks(HookFormat):
    file = "~/.copilot/hooks/runbooks.json"
    needs = "Copilot CLI reads its hooks when it starts. The prompt hook needs version 1.0.65 or later."
    _prompt_event = "userPromptSubmitted"
    _shell_event = "preToolUse"
    _shell_tool = "bash"

    def settings(self, command: str, with_guard: bool) -> Json:
        handler = {"type": "command", "bash": command, "timeoutSec": TIMEOUT_SECONDS}
        events = {self._prompt_event: [handler]}
        if with_guard:
            # Copilot CLI stops the command by itself when this hook fails.
            events[self._shell_event] = [{"matcher": self._shell_tool, **handler}]
        return {"version": 1, "hooks": events}

    def read(self, event: Json) -> PromptEvent | ShellEvent | None:
        # Its events do not say which they are.
        if event.get("toolName") != self._shell_tool:
            return prompt_in(event)
        arguments = event.get("toolArgs")
        if isinstance(arguments, str):
            with suppress(ValueError, RecursionError):
                arguments = json.loads(arguments)
        return command_in(arguments)

    def _remark(self, event: str, for_model: str, for_operator: str) -> Json:
        return {"additionalContext": for_model}

    def _decision(self, decision: str, reason: str) -> Json:
        return {"permissionDecision": decision, "permissionDecisionReason": reason}


class Copilot(Assistant):
    file = "~/.copilot/mcp-config.json"
    hooks = _CopilotHooks()

    def _entry(self, server: Server) -> Json:
        return {"type": "local", **super()._entry(server), "tools": ["*"]}

    def shortcut(self, server: Server) -> str:
        if isinstance(server, HttpServer):
            return to_run("copilot", "mcp", "add", *self._http_words(server))
        return to_run(
            "copilot", "mcp", "add", SERVER_NAME, *env_options(server), "--", server.command, *server.arguments
        )

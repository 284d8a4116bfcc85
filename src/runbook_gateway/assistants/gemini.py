"""Gemini CLI."""

from runbook_gateway.assistants.entries import SERVER_NAME, Assistant, HttpServer, Server, env_options, to_run
from runbook_gateway.assistants.hook_format import TIMEOUT_SECONDS, HookFormat, Json
from runbook_gateway.hooks.events import Briefing

_FILE = ".gemini/settings.json or ~/.gemini/settings.json"
# Gemini CLI escapes both signs in what a hook adds, which would spoil placeholders and redirections.
_ABOUT_ESCAPES = "In the text above, &lt; and &gt; stand for the less-than and greater-than signs."


class _GeminiHooks(HookFormat):
    file = _FILE
    needs = "Gemini CLI runs hooks only in a folder that you have trusted. /hooks lists them."
    # It takes "ask", but with no terminal it then waits for ever.
    can_ask = False
    _prompt_event = "BeforeAgent"
    _shell_event = "BeforeTool"
    _shell_tool = "run_shell_command"

    def _handler(self, command: str) -> Json:
        return {"name": SERVER_NAME, **super()._handler(command), "timeout": TIMEOUT_SECONDS * 1000}

    def _failing_closed(self, handler: Json) -> Json:
        # After a hook fails with status 1, Gemini CLI runs the command. After status 2 it does not.
        return {**handler, "command": f"{handler['command']} || exit 2"}

    def briefing_answer(self, briefing: Briefing) -> Json:
        return super().briefing_answer(briefing._replace(for_model=f"{briefing.for_model}\n\n{_ABOUT_ESCAPES}"))

    def _decision(self, decision: str, reason: str) -> Json:
        return {"decision": decision, "reason": reason, "systemMessage": reason}


class Gemini(Assistant):
    file = _FILE
    hooks = _GeminiHooks()

    def shortcut(self, server: Server) -> str:
        if isinstance(server, HttpServer):
            return to_run("gemini", "mcp", "add", "--scope", "user", *self._http_words(server))
        options = [*env_options(server), "--scope", "user"]
        # Unlike the others, it wants the program before the `--`.
        return to_run("gemini", "mcp", "add", *options, SERVER_NAME, server.command, "--", *server.arguments)

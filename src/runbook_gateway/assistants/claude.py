"""Claude Code and Claude Desktop."""

from runbook_gateway.assistants.entries import SERVER_NAME, Assistant, HttpServer, Server, env_options, to_run
from runbook_gateway.assistants.hook_format import HookFormat, Json
from runbook_gateway.errors import SetupError


class _ClaudeCodeHooks(HookFormat):
    file = ".claude/settings.json or ~/.claude/settings.json"
    needs = "Claude Code runs hooks only in a folder that you have trusted. /hooks lists them."
    # Of anything over 10,000 characters, the model gets only a preview.
    context_bytes = 10_000


class ClaudeCode(Assistant):
    file = ".mcp.json"
    hooks = _ClaudeCodeHooks()

    def shortcut(self, server: Server) -> str:
        if isinstance(server, HttpServer):
            return to_run("claude", "mcp", "add", "--scope", "user", *self._http_words(server))
        # Straight before the name, --env would take that for another variable.
        options = [*env_options(server), "--scope", "user"]
        return to_run("claude", "mcp", "add", *options, SERVER_NAME, "--", server.command, *server.arguments)


class ClaudeDesktop(Assistant):
    file = "claude_desktop_config.json"

    def _http_entry(self, server: HttpServer) -> Json:
        raise SetupError(f"Claude Desktop has no file entry for HTTP. Add {server.url} under Settings, Connectors.")

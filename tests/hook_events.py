"""Calling `hook` with the events that the real clients send."""

import json

from click.testing import CliRunner

from runbook_gateway.cli import cli

CLIENTS = ["claude-code", "codex", "gemini", "copilot"]


def prompt_event(client, prompt):
    if client == "copilot":
        return {"sessionId": "s", "cwd": "/", "prompt": prompt}
    name = "BeforeAgent" if client == "gemini" else "UserPromptSubmit"
    return {"session_id": "s", "cwd": "/", "hook_event_name": name, "prompt": prompt}


def shell_event(client, command):
    if client == "copilot":
        return {"sessionId": "s", "cwd": "/", "toolName": "bash", "toolArgs": {"command": command}}
    name, tool = ("BeforeTool", "run_shell_command") if client == "gemini" else ("PreToolUse", "Bash")
    return {
        "session_id": "s",
        "cwd": "/",
        "hook_event_name": name,
        "tool_name": tool,
        "tool_input": {"command": command},
    }


def hook(folder, client, event):
    """Gives the answer, or None if nothing was printed."""
    arguments = ["hook", client, "--config", str(folder.config)]
    result = CliRunner().invoke(cli, arguments, input=json.dumps(event), catch_exceptions=False)
    assert (result.exit_code, result.stderr) == (0, "")
    assert '"allow"' not in result.stdout
    return json.loads(result.stdout) if result.stdout else None

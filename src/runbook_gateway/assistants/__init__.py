"""The assistants that we connect to. Each has one module, with its server entry and the format of its hooks.

The shell hook imports this before every command, so it must import nothing that is slow.
"""

from runbook_gateway.assistants.claude import ClaudeCode, ClaudeDesktop
from runbook_gateway.assistants.codex import Codex
from runbook_gateway.assistants.copilot import Copilot
from runbook_gateway.assistants.editors import Cursor, VsCode
from runbook_gateway.assistants.entries import Assistant
from runbook_gateway.assistants.gemini import Gemini
from runbook_gateway.assistants.holmes import Holmes

CLIENTS: dict[str, Assistant] = {
    "cursor": Cursor(),
    "vscode": VsCode(),
    "claude-code": ClaudeCode(),
    "claude-desktop": ClaudeDesktop(),
    "codex": Codex(),
    "gemini": Gemini(),
    "copilot": Copilot(),
    "holmes": Holmes(),
}
HOOK_FORMATS = {name: client.hooks for name, client in CLIENTS.items() if client.hooks}
_OTHER_NAMES = {"vs-code": "vscode", "gemini-cli": "gemini", "copilot-cli": "copilot", "holmesgpt": "holmes"}


def usual_name(name: str) -> str:
    return _OTHER_NAMES.get(name, name)

"""The read tools, in their published order. MCP and the CLI both call through here."""

from typing import Any

from runbook_gateway.tools import (
    diff_runbook,
    find_runbook_for_alert,
    list_runbooks,
    read_runbook,
    runbook_history,
    search_runbooks,
    verify_citation,
)
from runbook_gateway.tools.view import CallerView

_IN_ORDER = (
    read_runbook.TOOL,
    search_runbooks.TOOL,
    find_runbook_for_alert.TOOL,
    list_runbooks.TOOL,
    runbook_history.TOOL,
    diff_runbook.TOOL,
    verify_citation.TOOL,
)
TOOLS = {tool.name: tool for tool in _IN_ORDER}


def run_tool(view: CallerView, name: str, /, **given: Any) -> Any:
    """Validate and answer. Raises Refusal."""
    tool = TOOLS[name]
    return tool.answer(view, tool.arguments.parse(given))

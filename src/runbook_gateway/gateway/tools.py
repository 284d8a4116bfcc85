"""The read tools, in their published order. MCP and the CLI both call through here."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from runbook_gateway.gateway import arguments, citations, finding, listing, reading, results, revisions
from runbook_gateway.gateway.view import View


@dataclass(frozen=True)
class ToolDescription:
    title: str
    description: str
    arguments: type[arguments.Arguments]
    result: type


@dataclass(frozen=True)
class Tool(ToolDescription):
    run: Callable[[View, Any], Mapping[str, Any]]

    def answer(self, view: View, given: arguments.Arguments) -> Mapping[str, Any]:
        """Raises Refusal."""
        with view.using_git():
            return self.run(view, given)


TOOLS = {
    "read_runbook": Tool(
        "Read a runbook",
        "Read a runbook's exact text, with the citation to quote. If `next_cursor` is set there is more: read on "
        "before advising. Tell the operator about any `warnings`. Follow `links` by their service and runbook.",
        arguments.ReadArguments,
        results.Reading,
        reading.read_runbook,
    ),
    "search_runbooks": Tool(
        "Search runbooks",
        "Find runbooks by symptom or error message. Read a hit before relying on it: a snippet is not the steps. "
        "A `weak` hit only shares some words. For an alert's name, use find_runbook_for_alert first.",
        arguments.SearchArguments,
        results.SearchResult,
        finding.search_runbooks,
    ),
    "find_runbook_for_alert": Tool(
        "Find an alert's runbook",
        "Look up the runbook for a firing alert, exactly and never by guesswork. With one match, its text comes "
        "in `reading`. Pass the alert's runbook_url and labels when you have them.",
        arguments.AlertArguments,
        results.AlertResult,
        finding.find_runbook_for_alert,
    ),
    "list_runbooks": Tool(
        "List runbooks",
        "List the runbooks that can be read, and under `unavailable` those that are invalid, retired or unreachable.",
        arguments.ListArguments,
        results.Listing,
        listing.list_runbooks,
    ),
    "runbook_history": Tool(
        "List a runbook's revisions",
        "List who changed a runbook and when, newest first, across renames.",
        arguments.HistoryArguments,
        results.HistoryResult,
        revisions.runbook_history,
    ),
    "diff_runbook": Tool(
        "Compare two revisions",
        "Show what changed between two revisions of a runbook: metadata, sections, commands and a unified diff.",
        arguments.DiffArguments,
        results.DiffResult,
        revisions.diff_runbook,
    ),
    "verify_citation": Tool(
        "Check a citation",
        "Check whether a cited text is still current, get that text, and check that a quote really is in it.",
        arguments.VerifyArguments,
        results.Verification,
        citations.verify_citation,
    ),
}


def call(view: View, name: str, /, **given: Any) -> Any:
    """Validate and answer. Raises Refusal."""
    tool = TOOLS[name]
    return tool.answer(view, tool.arguments.parse(given))

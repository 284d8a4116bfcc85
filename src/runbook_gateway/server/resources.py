"""Runbooks as runbook:// resources."""

from collections.abc import Iterable

import mcp_types as types

from runbook_gateway.errors import Refusal
from runbook_gateway.ids import fold, parse_uri
from runbook_gateway.text import one_line, shorten
from runbook_gateway.tools.list_runbooks import cursor_at, from_cursor
from runbook_gateway.tools.read_runbook import read_whole
from runbook_gateway.tools.table import run_tool
from runbook_gateway.tools.view import CallerView, describe

MARKDOWN = "text/markdown"
_PAGE = 200
_COMPLETIONS = 100
TEMPLATES = [
    types.ResourceTemplate(
        name="runbook",
        uri_template="runbook://{service}{?revision,section}",
        description="A service's main or only runbook.",
        mime_type=MARKDOWN,
    ),
    types.ResourceTemplate(
        name="named-runbook",
        uri_template="runbook://{service}/{+runbook}{?revision,section}",
        description="One of a service's runbooks.",
        mime_type=MARKDOWN,
    ),
]


def list_page(view: CallerView, cursor: str | None) -> types.ListResourcesResult:
    entries = from_cursor(view.catalog.served, cursor)
    resources = [
        types.Resource(
            uri=entry.id.uri,
            name=str(entry.id),
            title=describe(entry)["title"],
            description=(summary := entry.document.meta.summary) and shorten(summary, 300),
            mime_type=MARKDOWN,
        )
        for entry in entries[:_PAGE]
    ]
    return types.ListResourcesResult(
        resources=resources, next_cursor=cursor_at(entries[_PAGE]) if len(entries) > _PAGE else None
    )


def read(view: CallerView, uri: str) -> tuple[str, str]:
    """The citation, and the whole text under a one-line header. A resource has no pages."""
    reading = read_whole(view, **parse_uri(uri))
    header = " | ".join([f"Citation: {reading['citation']}", *(f"Warning: {w}" for w in reading["warnings"])])
    return reading["citation"], f"> {one_line(header)}\n\n{reading['text']}"


def completion(view: CallerView, name: str, typed: str, known: dict[str, str]) -> types.Completion:
    try:
        choices = list(dict.fromkeys(_choices(view, name, known)))
    except Refusal:
        choices = []
    typed = fold(typed)
    values = [choice for choice in choices if fold(choice).startswith(typed)]
    return types.Completion(values=values[:_COMPLETIONS], total=len(values), has_more=len(values) > _COMPLETIONS)


def _choices(view: CallerView, name: str, known: dict[str, str]) -> Iterable[str]:
    service, runbook = known.get("service", ""), known.get("runbook") or None
    if name == "service":
        return view.catalog.served_services
    if name == "runbook":
        members = view.catalog.services.get(service, {}).values()
        return [entry.id.runbook for entry in members if entry.id.runbook and entry.is_served]
    if name == "section":
        return [section.anchor for section in view.served(service, runbook).document.outline.sections]
    if name in ("revision", "from_revision", "to_revision"):
        return [
            row["revision"] for row in run_tool(view, "runbook_history", service=service, runbook=runbook)["revisions"]
        ]
    return view.alerts.names if name == "alert" else []

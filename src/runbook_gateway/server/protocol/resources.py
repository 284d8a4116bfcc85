"""Runbooks as runbook:// resources."""

from collections.abc import Mapping
from typing import Any

import mcp_types as types

from runbook_gateway.catalog.state import Entry
from runbook_gateway.ids import parse_uri
from runbook_gateway.text import one_line, shorten
from runbook_gateway.tools.list_runbooks import cursor_at, from_cursor
from runbook_gateway.tools.read_runbook import ReadArguments, cost_of_reading, read_whole
from runbook_gateway.tools.reading import Reading
from runbook_gateway.tools.tool import Cost
from runbook_gateway.tools.view import CallerView, describe

MARKDOWN = "text/markdown"
_RESOURCES_PER_PAGE = 200
_DESCRIPTION_CHARS = 300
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
    next_cursor = None
    if len(entries) > _RESOURCES_PER_PAGE:
        next_cursor = cursor_at(entries[_RESOURCES_PER_PAGE])
    resources = [_resource(entry) for entry in entries[:_RESOURCES_PER_PAGE]]
    return types.ListResourcesResult(resources=resources, next_cursor=next_cursor)


def _resource(entry: Entry) -> types.Resource:
    summary = entry.document.meta.summary
    return types.Resource(
        uri=entry.id.uri,
        name=str(entry.id),
        title=describe(entry)["title"],
        description=shorten(summary, _DESCRIPTION_CHARS) if summary else None,
        mime_type=MARKDOWN,
    )


def cost(view: CallerView, uri: str) -> Cost:
    return cost_of_reading(view, ReadArguments.parse(parse_uri(uri)))


def reading_at(view: CallerView, uri: str) -> Reading:
    """A resource has no pages."""
    return read_whole(view, **parse_uri(uri))


def as_markdown(reading: Mapping[str, Any]) -> str:
    """The text and then each include, under one line with its citation and any warnings."""
    notes = [f"Citation: {reading['citation']}"]
    notes += [f"Warning: {warning}" for warning in reading["warnings"]]
    parts = [f"> {one_line(' | '.join(notes))}", reading["text"]]
    for include in reading["includes"]:
        parts += [f"> Included above. Citation: {include['citation']}", include["text"]]
    return "\n\n".join(parts)

"""`list_runbooks`: what is served, and what exists but is not."""

from bisect import bisect_left
from typing import Annotated, Any
from urllib.parse import quote, unquote

from typing_extensions import TypedDict

from runbook_gateway.catalog.catalog import Catalog
from runbook_gateway.catalog.state import Entry
from runbook_gateway.documents.header import Status
from runbook_gateway.errors import Refusal
from runbook_gateway.ids import fold
from runbook_gateway.tools.arguments import Arguments, text_field
from runbook_gateway.tools.results import Described
from runbook_gateway.tools.tool import Cost, Tool, always, costing
from runbook_gateway.tools.view import CallerView, describe

# VS Code moves a result of over 8 KB out of the conversation, into a file.
_PAGE_BYTES = 6500
_CURSOR_MARK = "from:"


class ListArguments(Arguments):
    service: Annotated[str | None, text_field("Only this service.")] = None
    tag: Annotated[str | None, text_field("Only runbooks with this tag.")] = None
    owner: Annotated[str | None, text_field("Only runbooks with this owner.")] = None
    cursor: Annotated[str | None, text_field("The next_cursor of the previous page.", 8000)] = None


class Listed(Described):
    revision: str
    status: Status


class Unavailable(TypedDict):
    service: str | None
    runbook: str | None
    path: str | None
    error: str
    message: str


class Listing(TypedDict):
    runbooks: list[Listed]
    unavailable: list[Unavailable]
    partial: bool
    warnings: list[str]
    next_cursor: str | None


def cursor_at(entry: Entry) -> str:
    """Names a place in the order, not a count, so that a reload makes pages neither skip nor repeat."""
    return _CURSOR_MARK + ":".join(quote(part, errors="replace") for part in entry.place)


def from_cursor(ordered: list[Entry], cursor: str | None) -> list[Entry]:
    if cursor is None:
        return ordered
    place: Any = tuple(map(unquote, cursor.removeprefix(_CURSOR_MARK).split(":")))
    if not cursor.startswith(_CURSOR_MARK) or len(place) != 4:
        raise Refusal("invalid_arguments", "That cursor is not from this list. Start without one.")
    return ordered[bisect_left(ordered, place, key=lambda entry: entry.place) :]


def list_runbooks(view: CallerView, arguments: ListArguments) -> Listing:
    entries = _filtered(view.catalog, arguments)
    warnings = view.partial_warnings()
    listing: Listing = {
        "runbooks": [],
        "unavailable": [],
        "partial": bool(view.catalog.outages),
        "warnings": warnings,
        "next_cursor": None,
    }
    if listing["partial"] and not arguments.cursor:
        listing["unavailable"] += [_unavailable(None, "source_unavailable", warning) for warning in warnings]
    size = 0
    for entry in from_cursor(entries, arguments.cursor):
        if size > _PAGE_BYTES:
            listing["next_cursor"] = cursor_at(entry)
            warnings.append("The list goes on. Pass next_cursor as `cursor`, or narrow it by service.")
            break
        size += len(str(_add(listing, view.catalog, entry)).encode())
    if not size:
        warnings.append("No runbook that you can read fits this request.")
    return listing


def _filtered(catalog: Catalog, arguments: ListArguments) -> list[Entry]:
    entries = catalog.listed
    if arguments.service:
        entries = [entry for entry in entries if entry.id.service == arguments.service]
        if not entries:
            raise catalog.unknown_service(arguments.service)
    # An invalid file's tags and owner may be unknown, so it is never filtered out.
    if arguments.tag:
        entries = [entry for entry in entries if entry.fault or holds(entry.document.meta.tags, arguments.tag)]
    if arguments.owner:
        entries = [entry for entry in entries if entry.fault or holds(entry.owners(), arguments.owner)]
    return entries


def holds(values: tuple[str, ...], wanted: str) -> bool:
    # CODEOWNERS and Slack put a sign before a name, and people leave it out.
    return fold(wanted).lstrip("@#") in (fold(value).lstrip("@#") for value in values)


def _add(listing: Listing, catalog: Catalog, entry: Entry) -> Listed | Unavailable:
    try:
        document = catalog.require_served(entry).document
    except Refusal as refusal:
        listing["unavailable"].append(_unavailable(entry, refusal.code, refusal.message))
        return listing["unavailable"][-1]
    listing["runbooks"].append({**describe(entry), "revision": document.label, "status": document.meta.status})
    return listing["runbooks"][-1]


def _unavailable(entry: Entry | None, error: str, message: str) -> Unavailable:
    if entry is None:
        return {"service": None, "runbook": None, "path": None, "error": error, "message": message}
    service, runbook = entry.id
    return {"service": service, "runbook": runbook, "path": entry.path, "error": error, "message": message}


TOOL = Tool(
    name="list_runbooks",
    title="List runbooks",
    description=(
        "List the runbooks that can be read, and under `unavailable` those that are invalid, retired or unreachable."
    ),
    arguments=ListArguments,
    result=Listing,
    run=list_runbooks,
    cost=costing(Cost.WORKER),
    is_cacheable=always,
)

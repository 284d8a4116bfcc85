"""What each tool, prompt and resource read leaves in the usage log."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any

from runbook_gateway.documents.masking import safe_text
from runbook_gateway.ids import RunbookId
from runbook_gateway.text import one_line, shorten
from runbook_gateway.usage.format import Kind, LoggedLookup

Json = Mapping[str, Any]
_MAX_TEXT_CHARS = 500
_NO_SUCH_ID = ("unknown_service", "unknown_runbook")


def lookup_of(tool: str, arguments: Json, answer: Json) -> LoggedLookup | None:
    """`answer` is the result, or the refusal as JSON. None for a request that looked nothing up."""
    describe = DESCRIBERS[tool]
    # A further page is part of the lookup that gave its cursor.
    if describe is None or arguments.get("cursor") or answer.get("error") == "invalid_arguments":
        return None
    return describe(tool, arguments, answer)


def _read(tool: str, arguments: Json, answer: Json) -> LoggedLookup:
    if "error" in answer:
        return _by_id(tool, arguments, answer)
    runbook_id = _id_of(answer)
    lookup = _lookup(tool, "service", runbook_id, answer)
    lookup["returned"] = [runbook_id]
    # An attachment is read along with its runbook, which has been counted.
    if not arguments.get("file"):
        lookup["read"] = runbook_id
    return lookup


def _list(tool: str, arguments: Json, answer: Json) -> LoggedLookup | None:
    if not arguments.get("service"):
        return None
    lookup = _by_id(tool, arguments, answer)
    lookup["returned"] = _ids_of(answer.get("runbooks", []))
    return lookup


def _by_id(tool: str, arguments: Json, answer: Json) -> LoggedLookup:
    lookup = _lookup(tool, "service", _loggable(_id_of(arguments)), answer)
    if lookup["outcome"] in _NO_SUCH_ID:
        lookup["missed"] = [lookup["text"]]
    return lookup


def _search(tool: str, arguments: Json, answer: Json) -> LoggedLookup:
    lookup = _lookup(tool, "search", _loggable(arguments["query"]), answer)
    lookup["returned"] = _ids_of(answer.get("results", []))
    if answer.get("reading"):
        lookup["read"] = _id_of(answer["reading"])
    # While a source is unreachable, finding nothing does not show that there is nothing.
    if lookup["outcome"] == "ok" and not lookup["returned"] and not answer["partial"]:
        lookup["missed"] = [lookup["text"]]
    return lookup


def _alert(tool: str, arguments: Json, answer: Json) -> LoggedLookup:
    """Only names are logged. The argument may be a whole notification, with labels and descriptions."""
    matches = answer.get("matches", [])
    unmatched = answer.get("unmatched", [])
    # A refusal that is about a runbook or a source names its alerts under `alerts`.
    names = [match["alert"] for match in matches if match["alert"]] + unmatched + answer.get("alerts", [])
    lookup = _lookup(tool, "alert", _loggable(", ".join(dict.fromkeys(names))), answer)
    lookup["returned"] = _ids_of(matches)
    if answer.get("reading"):
        lookup["read"] = _id_of(answer["reading"])
    if lookup["outcome"] in ("ok", "no_runbook_for_alert"):
        lookup["missed"] = [_loggable(name) for name in unmatched]
    return lookup


def _triage(tool: str, arguments: Json, answer: Json) -> LoggedLookup | None:
    """The prompt's data holds the alert tool's answer."""
    lookup = lookup_of("find_runbook_for_alert", arguments, answer.get("lookup", answer))
    if lookup:
        lookup["tool"] = tool
    return lookup


def _lookup(tool: str, kind: Kind, text: str, answer: Json) -> LoggedLookup:
    outcome = answer.get("error", "ok")
    return {"tool": tool, "kind": kind, "text": text, "outcome": outcome, "returned": [], "read": None, "missed": []}


def _id_of(named: Json) -> str:
    return str(RunbookId(named["service"], named.get("runbook") or None))


def _ids_of(rows: Iterable[Json]) -> list[str]:
    return list(dict.fromkeys(_id_of(row) for row in rows))


def _loggable(text: str) -> str:
    # Masked first, since a credential that is cut short is no longer recognised.
    return shorten(one_line(safe_text(text)), _MAX_TEXT_CHARS)


# Every read tool and prompt is listed. None is for those that only follow up on a runbook that has been found.
DESCRIBERS: dict[str, Callable[[str, Json, Json], LoggedLookup | None] | None] = {
    "read_runbook": _read,
    "resources/read": _read,
    "search_runbooks": _search,
    "find_runbook_for_alert": _alert,
    "triage_alert": _triage,
    "list_runbooks": _list,
    "runbook_history": None,
    "diff_runbook": None,
    "verify_citation": None,
    "review_runbook_change": None,
}

"""`search_runbooks`: from a symptom to runbooks."""

import json
from contextlib import suppress
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field
from typing_extensions import TypedDict

from runbook_gateway.catalog.state import Entry
from runbook_gateway.documents.masking import MASK
from runbook_gateway.search.request import Hit, Match, Quote, Request
from runbook_gateway.text import one_line, some
from runbook_gateway.tools.arguments import Arguments, text_field
from runbook_gateway.tools.reading import Reading
from runbook_gateway.tools.reading_rules import READING_RULES
from runbook_gateway.tools.results import Pointer
from runbook_gateway.tools.tool import Cost, Tool
from runbook_gateway.tools.unasked_readings import hit_reading
from runbook_gateway.tools.view import MASKED, CallerView

_MAX_QUERY_CHARS = 10_000
_MAX_REPHRASINGS = 5
_MAX_NAMED_UNSEARCHED = 5
_SHORT_READING_CHARS = 1000
_NO_HITS = "No runbook matches. Say that there is no runbook for this; do not fill in from memory."
_ONLY_WEAK = (
    "No runbook fits well: these weak hits only share some words with the query. "
    "Unless one really describes this problem, say that there is no runbook."
)
_NONE_STRONG = (
    "No runbook is a clear match. Read the `possible` hits before deciding, "
    "and if none describes this problem, say that there is no runbook."
)
_BUT_UNSEARCHED = " Name those that were not searched, since one of them may be it."
_TRY_ALSO = " First search again with `also`, in the words that a runbook's title would use."


def _not_boolean(value: Any) -> Any:
    if isinstance(value, bool):
        raise ValueError("must be a number")
    return value


def _as_list(value: Any) -> Any:
    """Models also send one string, or the list as JSON text. Blank items count as absent."""
    if isinstance(value, str):
        value = _list_in(value)
    if not isinstance(value, list | tuple):
        return value
    present = []
    for item in value:
        is_blank = item is None or (isinstance(item, str) and not item.strip())
        if not is_blank:
            present.append(item)
    return present


def _list_in(text: str) -> list[Any]:
    # Text such as "[FIRING] disk full" only looks like a list.
    with suppress(ValueError, RecursionError):
        decoded = json.loads(text)
        if isinstance(decoded, list) and all(isinstance(item, str) for item in decoded):
            return decoded
    return [text]


class SearchArguments(Arguments):
    query: Annotated[str, text_field("The symptom in plain words, or a pasted error line.", _MAX_QUERY_CHARS)]
    also: Annotated[
        list[Annotated[str, Field(max_length=_MAX_QUERY_CHARS)]],
        Field(
            max_length=_MAX_REPHRASINGS,
            description="Rephrasings of the query, in the words that a runbook's title would use. Give about three.",
        ),
        BeforeValidator(_as_list),
    ] = Field(default_factory=list)
    service: Annotated[str | None, text_field("Search only this service.")] = None
    limit: Annotated[int, Field(ge=1, le=50, description="At most this many."), BeforeValidator(_not_boolean)] = 5

    @property
    def request(self) -> Request:
        return Request(self.query, self.also, self.service, self.limit)


class FromIncludes(TypedDict, total=False):
    summary_citation: str
    snippet_citation: str


class SearchHit(Pointer, FromIncludes):
    # These two are null in a hit that is kept brief.
    summary: str | None
    snippet: str | None
    match: Match
    # The length of its page.
    chars: int


class SearchResult(TypedDict):
    warnings: list[str]
    results: list[SearchHit]
    reading: Reading | None
    missing_words: list[str]
    mode: Literal["keyword", "hybrid"]
    partial: bool


def search_runbooks(view: CallerView, arguments: SearchArguments) -> SearchResult:
    if arguments.service:
        view.require_service(arguments.service)
    found = view.searcher.search(view.catalog, arguments.request)
    hits = found.hits
    reading = None
    if hits and hits[0].match == "strong":
        reading = hit_reading(view, hits[0])
        if "limit" not in arguments.model_fields_set:
            hits = _closest(hits)
    results = [_described(view, hit, first=hits[0]) for hit in hits]
    if reading and _repeats(reading, hits[0].summary):
        results[0]["summary"] = None

    warnings = view.partial_warnings()
    if reading is None:
        warnings.append(_doubt(hits, found.unsearched, arguments))
    warnings += _about_hits(hits, results, reading)
    warnings += _about_unsearched(found.unsearched)
    return {
        "warnings": warnings,
        "results": results,
        "reading": reading,
        "missing_words": found.missing_words,
        "mode": "hybrid" if found.is_hybrid else "keyword",
        "partial": bool(view.catalog.outages),
    }


def _closest(hits: list[Hit]) -> list[Hit]:
    """A strong hit is seldom wrong, and the answer is then the runner-up, or else a third hit that is `possible`."""
    return hits[:2] + [hit for hit in hits[2:3] if hit.match == "possible"]


def _repeats(reading: Reading, summary: Quote) -> bool:
    """Whether the reading has the summary's words. A short reply keeps its summary, as there is little to save."""
    if summary.include or len(reading["text"]) < _SHORT_READING_CHARS:
        return False
    opening = reading["preamble"] or reading["text"][:_SHORT_READING_CHARS]
    return summary.text.removesuffix(" …") in one_line(opening)


def _described(view: CallerView, hit: Hit, first: Hit) -> SearchHit:
    """Behind a strong hit, a title is enough. Elsewhere, a snippet is left out if it only repeats the summary."""
    summary = hit.summary if hit is first or first.match != "strong" else None
    snippet = hit.snippet
    if hit is not first and snippet and snippet.text.startswith(hit.summary.text.removesuffix(" …")):
        snippet = None
    citations: FromIncludes = {}
    if summary and summary.include:
        citations["summary_citation"] = str(summary.include.citation(hit.entry.id))
    if snippet and snippet.include:
        citations["snippet_citation"] = str(snippet.include.citation(hit.entry.id))
    return {
        **view.pointer(hit.entry, hit.section),
        "summary": summary.text if summary else None,
        "snippet": snippet.text if snippet else None,
        "match": hit.match,
        "chars": len(hit.entry.document.body),
        **citations,
    }


def _doubt(hits: list[Hit], unsearched: list[Entry], arguments: SearchArguments) -> str:
    matches = {hit.match for hit in hits}
    if "possible" in matches:
        doubt = _NONE_STRONG
    elif "weak" in matches:
        doubt = _ONLY_WEAK
    else:
        doubt = _NO_HITS
    if unsearched:
        doubt += _BUT_UNSEARCHED
    if arguments.also:
        return doubt
    return doubt + _TRY_ALSO


def _about_hits(hits: list[Hit], results: list[SearchHit], reading: Reading | None) -> list[str]:
    warnings = []
    # A reading gives its own status.
    for hit in hits[1:] if reading else hits:
        status = hit.entry.document.meta.status
        if status != "active":
            warnings.append(f"{hit.entry.id} is marked {status}.")
    if any(MASK in f"{result['summary']} {result['snippet']}" for result in results):
        warnings.append(MASKED)
    return warnings


def _about_unsearched(entries: list[Entry]) -> list[str]:
    warnings = []
    if invalid := [str(entry.id) for entry in entries if not entry.is_unsupported]:
        warnings.append(f"Not searched, because invalid: {some(invalid, _MAX_NAMED_UNSEARCHED)}.")
    if unsupported := [str(entry.id) for entry in entries if entry.is_unsupported]:
        warnings.append(
            f"Not searched, because their format is not read: {some(unsupported, _MAX_NAMED_UNSEARCHED)}. "
            "If one may be the runbook, say so: read_runbook gives its link."
        )
    return warnings


def _cost(view: CallerView, arguments: SearchArguments) -> Cost:
    # Until the view is ready, a reading may wait for Git or for the parse of a long page.
    if view.is_ready and view.searcher.is_quick(view.catalog, arguments.request):
        return Cost.INLINE
    return Cost.SEARCH


TOOL = Tool(
    name="search_runbooks",
    title="Search runbooks",
    description=(
        "Find runbooks by symptom, or by an error or log line pasted as it is. Always give `also`: you know the "
        "jargon, and the index does not. A `strong` hit is very likely the answer, and its steps come in `reading`. "
        "Of a long page that is one part, with the page's opening in `preamble`; call read_runbook only for another "
        "of its `sections`, or to go on from a cursor. A `possible` hit is worth reading, and a `weak` one only shares "
        "some words. A snippet is not the steps, so read the hit: its page, or its `section` if `chars` says "
        f"that the page is long. For an alert, use find_runbook_for_alert first. {READING_RULES}"
    ),
    arguments=SearchArguments,
    result=SearchResult,
    run=search_runbooks,
    cost=_cost,
    # With vectors, the ranking changes within a snapshot, when they become ready.
    is_cacheable=lambda settings: not settings.search.semantic,
    citation=lambda result: result["reading"] and result["reading"]["citation"],
)

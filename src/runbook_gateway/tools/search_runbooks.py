"""`search_runbooks`: from a symptom to runbooks."""

import json
from contextlib import suppress
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field
from typing_extensions import TypedDict

from runbook_gateway.catalog.state import Entry
from runbook_gateway.documents.masking import MASK
from runbook_gateway.search.request import Hit, Match, Request
from runbook_gateway.text import some
from runbook_gateway.tools.arguments import Arguments, text_field
from runbook_gateway.tools.results import Pointer
from runbook_gateway.tools.tool import Cost, Tool
from runbook_gateway.tools.view import MASKED, CallerView, point_at

_MAX_QUERY_CHARS = 10_000
_MAX_REPHRASINGS = 5
_MAX_NAMED_UNSEARCHED = 5
_MAX_COMPARED_WORDS = 20
_NO_HITS = "No runbook matches. Say that there is no runbook for this; do not fill in from memory."
_ONLY_WEAK = (
    "No runbook fits well: these weak hits only share some words with the query. "
    "Unless one really describes this problem, say that there is no runbook."
)
_NONE_STRONG = (
    "No runbook is a clear match. Read the `possible` hits before deciding, "
    "and if none describes this problem, say that there is no runbook."
)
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
    summary: str
    snippet: str
    match: Match


class SearchResult(TypedDict):
    warnings: list[str]
    results: list[SearchHit]
    missing_words: list[str]
    mode: Literal["keyword", "hybrid"]
    partial: bool


def search_runbooks(view: CallerView, arguments: SearchArguments) -> SearchResult:
    if arguments.service:
        view.require_service(arguments.service)
    found = view.searcher.search(view.catalog, arguments.request)
    warnings = view.partial_warnings()
    if doubt := _doubt(found.hits, arguments):
        warnings.append(doubt)
    warnings += _about_hits(found.hits)
    warnings += _about_unsearched(view, arguments)
    return {
        "warnings": warnings,
        "results": [_described(hit) for hit in found.hits],
        "missing_words": found.missing_words,
        "mode": "hybrid" if found.is_hybrid else "keyword",
        "partial": bool(view.catalog.outages),
    }


def _described(hit: Hit) -> SearchHit:
    return {
        **point_at(hit.entry, hit.section),
        "summary": hit.summary.text,
        "snippet": hit.snippet.text,
        "match": hit.match,
        **_citations_of_includes(hit),
    }


def _citations_of_includes(hit: Hit) -> FromIncludes:
    citations: FromIncludes = {}
    if hit.summary.include:
        citations["summary_citation"] = str(hit.summary.include.citation(hit.entry.id))
    if hit.snippet.include:
        citations["snippet_citation"] = str(hit.snippet.include.citation(hit.entry.id))
    return citations


def _doubt(hits: list[Hit], arguments: SearchArguments) -> str | None:
    matches = {hit.match for hit in hits}
    if "strong" in matches:
        return None
    if "possible" in matches:
        doubt = _NONE_STRONG
    elif "weak" in matches:
        doubt = _ONLY_WEAK
    else:
        doubt = _NO_HITS
    if arguments.also:
        return doubt
    return doubt + _TRY_ALSO


def _about_hits(hits: list[Hit]) -> list[str]:
    warnings = []
    for hit in hits:
        status = hit.entry.document.meta.status
        if status != "active":
            warnings.append(f"{hit.entry.id} is marked {status}.")
    if any(MASK in hit.snippet.text or MASK in hit.summary.text for hit in hits):
        warnings.append(MASKED)
    return warnings


def _about_unsearched(view: CallerView, arguments: SearchArguments) -> list[str]:
    warnings = []
    if invalid := _named(view.catalog.invalid, arguments):
        warnings.append(f"Not searched, because invalid: {invalid}.")
    if unsupported := _named(view.catalog.unsupported, arguments):
        warnings.append(
            f"Not searched, because their format is not read: {unsupported}. "
            "If one may be the runbook, say so: read_runbook gives its link."
        )
    return warnings


def _named(entries: list[Entry], arguments: SearchArguments) -> str:
    """The first few IDs. Where some must be left out, those with the most words of the query come first."""
    ids = [str(entry.id) for entry in entries if arguments.service in (None, entry.id.service)]
    if len(ids) > _MAX_NAMED_UNSEARCHED:
        words = arguments.query.lower().split()[:_MAX_COMPARED_WORDS]

        def letters_in_common(runbook_id: str) -> int:
            name = runbook_id.lower()
            return sum(len(word) for word in words if word in name)

        ids.sort(key=letters_in_common, reverse=True)
    return some(ids, _MAX_NAMED_UNSEARCHED)


def _cost(view: CallerView, arguments: SearchArguments) -> Cost:
    if view.searcher.is_quick(view.catalog, arguments.request):
        return Cost.INLINE
    return Cost.SEARCH


TOOL = Tool(
    name="search_runbooks",
    title="Search runbooks",
    description=(
        "Find runbooks by symptom or error message. Always give `also`: you know the jargon, and the index does not. "
        "A `strong` hit is very likely the answer, a `possible` one is worth reading, and a `weak` one only shares "
        "some words. Read a hit before relying on it: a snippet is not the steps. "
        "For an alert's name, use find_runbook_for_alert first."
    ),
    arguments=SearchArguments,
    result=SearchResult,
    run=search_runbooks,
    cost=_cost,
    # With vectors, the ranking changes within a snapshot, when they become ready.
    is_cacheable=lambda settings: not settings.search.semantic,
)

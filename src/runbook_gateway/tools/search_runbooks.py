"""`search_runbooks`: from a symptom to runbooks."""

from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field
from typing_extensions import TypedDict

from runbook_gateway.documents.masking import MASK
from runbook_gateway.text import some
from runbook_gateway.tools.arguments import Arguments, text_field
from runbook_gateway.tools.results import Pointer
from runbook_gateway.tools.tool import Cost, Tool
from runbook_gateway.tools.view import MASKED, CallerView, point_at


def _not_boolean(value: Any) -> Any:
    if isinstance(value, bool):
        raise ValueError("must be a number")
    return value


class SearchArguments(Arguments):
    query: Annotated[str, text_field("The symptom in plain words, or a pasted error line.", 10_000)]
    service: Annotated[str | None, text_field("Search only this service.")] = None
    limit: Annotated[int, Field(ge=1, le=50, description="At most this many."), BeforeValidator(_not_boolean)] = 5


class SearchHit(Pointer):
    snippet: str
    match: Literal["strong", "weak"]


class SearchResult(TypedDict):
    warnings: list[str]
    results: list[SearchHit]
    mode: Literal["keyword", "hybrid"]
    partial: bool


def search_runbooks(view: CallerView, arguments: SearchArguments) -> SearchResult:
    if arguments.service:
        view.require_service(arguments.service)
    hits, is_hybrid = view.searcher.search(view.catalog, arguments.query, arguments.service, arguments.limit)
    results: list[SearchHit] = [
        {**point_at(hit.entry, hit.section), "snippet": hit.snippet, "match": "strong" if hit.is_strong else "weak"}
        for hit in hits
    ]
    warnings = view.partial_warnings()
    if not hits:
        warnings.append("No runbook matches. Say that there is no runbook for this; do not fill in from memory.")
    elif not any(hit.is_strong for hit in hits):
        warnings.append(
            "No runbook fits well: these weak hits only share some words with the query. "
            "Unless one really describes this problem, say that there is no runbook."
        )
    for hit in hits:
        if (status := hit.entry.document.meta.status) != "active":
            warnings.append(f"{hit.entry.id} is marked {status}.")
    if any(MASK in hit.snippet for hit in hits):
        warnings.append(MASKED)
    if invalid := [str(e.id) for e in view.catalog.invalid if arguments.service in (None, e.id.service)]:
        warnings.append(f"Not searched, because invalid: {some(invalid, 5)}.")
    return {
        "warnings": warnings,
        "results": results,
        "mode": "hybrid" if is_hybrid else "keyword",
        "partial": bool(view.catalog.outages),
    }


def _cost(view: CallerView, _: SearchArguments) -> Cost:
    return Cost.INLINE if view.searcher.is_quick(view.catalog) else Cost.SEARCH


TOOL = Tool(
    name="search_runbooks",
    title="Search runbooks",
    description=(
        "Find runbooks by symptom or error message. Read a hit before relying on it: a snippet is not the steps. "
        "A `weak` hit only shares some words. For an alert's name, use find_runbook_for_alert first."
    ),
    arguments=SearchArguments,
    result=SearchResult,
    run=search_runbooks,
    cost=_cost,
    # With vectors, the ranking changes within a snapshot, when they become ready.
    is_cacheable=lambda settings: not settings.search.semantic,
)

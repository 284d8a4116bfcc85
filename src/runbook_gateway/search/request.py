"""What a search is asked, and what it answers."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from runbook_gateway.catalog.includes import Include
from runbook_gateway.catalog.state import Entry
from runbook_gateway.documents.markdown.outline import Section

Match = Literal["strong", "possible", "weak"]


class Request(NamedTuple):
    query: str
    rephrasings: Sequence[str]
    service: str | None
    limit: int


class Quote(NamedTuple):
    text: str
    # The included file that it is taken from, if not from the page itself.
    include: Include | None = None


class Hit(NamedTuple):
    entry: Entry
    section: Section | None
    summary: Quote
    snippet: Quote
    match: Match


class Results(NamedTuple):
    hits: list[Hit]
    missing_words: list[str]
    # Whether meaning took part in the ranking.
    is_hybrid: bool

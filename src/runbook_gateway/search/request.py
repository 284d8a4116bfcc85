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
    # Where in the page's body it stands, or where its file is included.
    offset: int = 0
    # The included file that it is taken from, if not from the page itself.
    include: Include | None = None


class Focus(NamedTuple):
    """What a query asks of the page that it found."""

    # Where the match is in the page's body.
    offset: int
    # Whether it asks for the subject of the whole page, rather than for something at that place.
    is_whole_page: bool


class Hit(NamedTuple):
    entry: Entry
    section: Section | None
    summary: Quote
    # Only the hits that match as well as the first have one.
    snippet: Quote | None
    match: Match
    # Only a strong hit has one.
    focus: Focus | None


class Results(NamedTuple):
    hits: list[Hit]
    missing_words: list[str]
    # Whether meaning took part in the ranking.
    is_hybrid: bool
    # The files that are not searched, but may be the answer. The likeliest come first.
    unsearched: list[Entry]

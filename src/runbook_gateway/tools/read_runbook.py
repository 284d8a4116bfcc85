"""`read_runbook`: choosing the revision, section and page to read."""

import re
from typing import Annotated

from runbook_gateway.catalog.history import Revision
from runbook_gateway.catalog.state import Entry
from runbook_gateway.documents.paging import PAGE_CHARS, pages
from runbook_gateway.errors import Refusal
from runbook_gateway.ids import RunbookId
from runbook_gateway.tools.arguments import REVISION_HELP, Arguments, Cursor, Runbook, Service, text_field
from runbook_gateway.tools.reading import Reading, find_section, reading_of
from runbook_gateway.tools.revisions import select
from runbook_gateway.tools.tool import Cost, Tool, always
from runbook_gateway.tools.view import CallerView

# The revision's digest, the section's number (0 for the whole body), and the page.
_CURSOR = re.compile(r"([0-9a-f]{12})\.([0-9]{1,7})\.([1-9][0-9]{0,3})")


class ReadArguments(Arguments):
    service: Service
    runbook: Runbook = None
    section: Annotated[str | None, text_field("A section's anchor, to read only that.", 2000)] = None
    revision: Annotated[str | None, text_field(REVISION_HELP + " By default, the current one.")] = None
    cursor: Cursor = None


def cost_of_reading(view: CallerView, arguments: ReadArguments) -> Cost:
    if arguments.revision:
        return Cost.GIT
    entry = view.catalog.named(RunbookId(arguments.service, arguments.runbook))
    # A refusal looks for suggestions, and a cursor may name an earlier revision.
    if entry is None or arguments.cursor:
        return Cost.WORKER
    log = entry.source.log
    waits_for_git = log is not None and not log.is_read
    if waits_for_git or len(entry.document.body) > PAGE_CHARS:
        return Cost.WORKER
    return Cost.INLINE


def read_whole(view: CallerView, **given: str | None) -> Reading:
    """Without pages, for a person or a resource."""
    with view.using_git():
        return read_runbook(view, ReadArguments.parse(given), page=None)


def read_runbook(view: CallerView, arguments: ReadArguments, page: int | None = 0) -> Reading:
    entry = view.served(arguments.service, arguments.runbook)
    revision = select(view, entry, arguments.revision) if arguments.revision else None
    if arguments.cursor:
        return _continued(view, entry, revision, arguments)
    document = view.document(entry, revision)
    return reading_of(view, entry, revision, find_section(document, arguments.section), page)


def _continued(view: CallerView, entry: Entry, revision: Revision | None, arguments: ReadArguments) -> Reading:
    refusal = Refusal(
        "invalid_arguments", "That cursor is not from this text, or the runbook has changed. Start without one."
    )
    cursor = _CURSOR.fullmatch(arguments.cursor or "")
    if not cursor or (revision and revision.summary.digest != cursor[1]):
        raise refusal
    if not revision and cursor[1] != entry.document.digest:
        # The runbook changed between pages. Finish the revision that was begun.
        try:
            revision = select(view, entry, cursor[1])
        except Refusal:
            raise refusal from None
    document = view.document(entry, revision)
    choices, number, page = (None, *document.outline.sections), int(cursor[2]), int(cursor[3])
    if number >= len(choices) or page >= len(pages(document, choices[number])):
        raise refusal
    if arguments.section and find_section(document, arguments.section) is not choices[number]:
        raise refusal
    return reading_of(view, entry, revision, choices[number], page)


TOOL = Tool(
    name="read_runbook",
    title="Read a runbook",
    description=(
        "Read a runbook's exact text, with the citation to quote. If `next_cursor` is set there is more: read on "
        "before advising. Tell the operator about any `warnings`. Follow `links` by their service and runbook."
    ),
    arguments=ReadArguments,
    result=Reading,
    run=read_runbook,
    cost=cost_of_reading,
    is_cacheable=always,
    citation=lambda reading: reading["citation"],
)

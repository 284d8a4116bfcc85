"""`read_runbook`: choosing the revision, section and page to read."""

import re
from contextlib import suppress
from typing import Annotated

from runbook_gateway.catalog.state import Entry
from runbook_gateway.documents.paging import PAGE_CHARS, pages
from runbook_gateway.errors import Refusal
from runbook_gateway.ids import RunbookId
from runbook_gateway.tools.arguments import REVISION_HELP, Arguments, Cursor, Runbook, Service, text_field
from runbook_gateway.tools.reading import ALL_PAGES, Reading, find_section, reading_of
from runbook_gateway.tools.revisions import Chosen, choose, served
from runbook_gateway.tools.tool import Cost, Tool, always
from runbook_gateway.tools.view import CallerView

# As `cursor_for` writes it.
_CURSOR = re.compile(r"(?P<digest>[0-9a-f]{12})\.(?P<section>[0-9]{1,7})\.(?P<page>[1-9][0-9]{0,3})")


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
    if len(entry.document.body) > PAGE_CHARS:
        return Cost.WORKER if entry.document.is_outlined else Cost.PARSE
    # Until then it may wait for Git, or for the parse of a page that it links to.
    return Cost.INLINE if view.is_warm else Cost.WORKER


def read_whole(view: CallerView, **given: str | None) -> Reading:
    """Without pages, for a person or a resource."""
    with view.using_git():
        return read_runbook(view, ReadArguments.parse(given), ALL_PAGES)


def read_runbook(view: CallerView, arguments: ReadArguments, page: int = 0) -> Reading:
    entry = served(view, arguments.service, arguments.runbook)
    if arguments.cursor:
        return _continued(view, entry, arguments)
    chosen = choose(view, entry, arguments.revision) if arguments.revision else Chosen(view, entry)
    return reading_of(*chosen, find_section(chosen.document, arguments.section), page)


def _continued(view: CallerView, entry: Entry, arguments: ReadArguments) -> Reading:
    refusal = Refusal(
        "invalid_arguments", "That cursor is not from this text, or the runbook has changed. Start without one."
    )
    cursor = _CURSOR.fullmatch(arguments.cursor or "")
    if not cursor:
        raise refusal
    chosen = Chosen(view, entry)
    if arguments.revision:
        chosen = choose(view, entry, arguments.revision)
    elif cursor["digest"] != entry.document.digest:
        # The runbook changed between pages. Finish the revision that was begun.
        with suppress(Refusal):
            chosen = choose(view, entry, cursor["digest"])
    document = chosen.document
    sections = (None, *document.outline.sections)
    if document.digest != cursor["digest"] or int(cursor["section"]) >= len(sections):
        raise refusal
    section = sections[int(cursor["section"])]
    page = int(cursor["page"])
    if page >= len(pages(document, section)):
        raise refusal
    if arguments.section and find_section(document, arguments.section) is not section:
        raise refusal
    return reading_of(*chosen, section, page)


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

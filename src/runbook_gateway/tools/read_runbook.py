"""`read_runbook`: choosing the revision, section and page to read."""

import re
from contextlib import suppress
from typing import Annotated

from runbook_gateway.catalog.state import Entry
from runbook_gateway.documents.markdown.outline import Section
from runbook_gateway.documents.paging import PAGE_CHARS, pages
from runbook_gateway.errors import Refusal
from runbook_gateway.ids import Citation, RunbookId
from runbook_gateway.tools.arguments import REVISION_HELP, Arguments, Cursor, Runbook, Service, text_field
from runbook_gateway.tools.citations import Withdrawn, cited_section, locate
from runbook_gateway.tools.file_citations import CitedFile, locate_file
from runbook_gateway.tools.files import at_digest, file_reading, open_file
from runbook_gateway.tools.including import includes_of, section_including
from runbook_gateway.tools.reading import ALL_PAGES, Reading, find_section, limited_reading, reading_of
from runbook_gateway.tools.reading_rules import READING_RULES
from runbook_gateway.tools.revisions import Chosen, choose, served
from runbook_gateway.tools.tool import Cost, Tool, always
from runbook_gateway.tools.view import CallerView

_BAD_CURSOR = "That cursor is not from this text, or the runbook has changed. Start without one."
# As `cursor_for` writes it.
_CURSOR = re.compile(
    r"(?P<digest>[0-9a-f]{12})\.(?P<section>[0-9]{1,7})\."
    r"(?:(?P<page>[1-9][0-9]{0,3})|(?P<start>[0-9]{1,8})-(?P<end>[0-9]{1,8}))"
)


class ReadArguments(Arguments):
    service: Service
    runbook: Runbook = None
    section: Annotated[str | None, text_field("A section's anchor, to read only that.", 2000)] = None
    revision: Annotated[str | None, text_field(REVISION_HELP + " By default, the current one.")] = None
    cursor: Cursor = None
    file: Annotated[str | None, text_field("A `file` from its links, or a `path` from its includes.", 2000)] = None


def cost_of_reading(view: CallerView, arguments: ReadArguments) -> Cost:
    if arguments.revision or arguments.file:
        return Cost.GIT
    entry = view.catalog.named(RunbookId(arguments.service, arguments.runbook))
    # A refusal looks for suggestions, and a cursor may name an earlier revision.
    if entry is None or arguments.cursor:
        return Cost.WORKER
    if entry.is_long:
        return Cost.WORKER if entry.is_parsed else Cost.PARSE
    # Until then it may wait for Git, or for the parse of a long page that it links to.
    return Cost.INLINE if view.is_ready else Cost.WORKER


def read_whole(view: CallerView, **given: str | None) -> Reading:
    """Without pages, for a person or a resource."""
    with view.using_git():
        return read_runbook(view, ReadArguments.parse(given), ALL_PAGES)


def read_citation(view: CallerView, citation: Citation) -> Reading:
    located = locate_file(view, citation) if citation.file else locate(view, citation)
    if isinstance(located, Withdrawn):
        raise Refusal("runbook_retired", located.explanation)
    if isinstance(located, CitedFile):
        return file_reading(view, *located, ALL_PAGES)
    return reading_of(*located, cited_section(located.document, citation.section), ALL_PAGES)


def read_runbook(view: CallerView, arguments: ReadArguments, page: int = 0) -> Reading:
    entry = served(view, arguments.service, arguments.runbook)
    if arguments.file:
        return _read_file(view, entry, arguments.file, arguments, page)
    if arguments.cursor:
        return _continued(view, entry, arguments)
    chosen = choose(view, entry, arguments.revision) if arguments.revision else Chosen(view, entry)
    return reading_of(*chosen, _asked_section(chosen, arguments.section), page)


def _asked_section(chosen: Chosen, anchor: str | None) -> Section | None:
    """For a heading in an included file, this gives the section that includes it. Raises Refusal."""
    try:
        return find_section(chosen.document, anchor)
    except Refusal as refusal:
        try:
            return section_including(chosen.document, includes_of(*chosen, chosen.document), anchor or "")
        except KeyError:
            raise refusal from None


def _read_file(view: CallerView, entry: Entry, path: str, arguments: ReadArguments, page: int) -> Reading:
    if arguments.section:
        raise Refusal("invalid_arguments", "A `file` has no sections. Leave out `section`.")
    current = open_file(view, entry, path)
    digest = arguments.revision.strip().lower() if arguments.revision else current.digest
    cursor = _CURSOR.fullmatch(arguments.cursor or "")
    if arguments.cursor and (not cursor or not cursor["page"]):
        raise Refusal("invalid_arguments", _BAD_CURSOR)
    if cursor:
        digest = cursor["digest"]
        page = int(cursor["page"])
    file = at_digest(view, entry, current, digest)
    if page >= len(pages(file.document, None)):
        raise Refusal("invalid_arguments", _BAD_CURSOR)
    return file_reading(view, entry, file, current, page)


def _continued(view: CallerView, entry: Entry, arguments: ReadArguments) -> Reading:
    refusal = Refusal("invalid_arguments", _BAD_CURSOR)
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
    if arguments.section and _asked_section(chosen, arguments.section) is not section:
        raise refusal
    spans = pages(document, section)
    if cursor["page"]:
        page = int(cursor["page"])
        if page >= len(spans):
            raise refusal
        return reading_of(*chosen, section, page)
    span = range(int(cursor["start"]), int(cursor["end"]))
    # The text must lie within the section that it will be cited as.
    if not spans[0][0] <= span.start < span.stop <= spans[-1][1]:
        raise refusal
    return limited_reading(*chosen, section, span, PAGE_CHARS)


TOOL = Tool(
    name="read_runbook",
    title="Read a runbook",
    description=(
        "Read a runbook's exact text. If `next_cursor` is set there is more: read on before advising. Follow `links` "
        "by their service and runbook, or for a script or image by `file`. `includes` are part of the steps. "
        f"{READING_RULES}"
    ),
    arguments=ReadArguments,
    result=Reading,
    run=read_runbook,
    cost=cost_of_reading,
    is_cacheable=always,
    citation=lambda reading: reading["citation"],
)

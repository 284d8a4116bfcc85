"""The names by which a catalog's runbooks answer to alerts: `alerts` keys, file names and headings."""

import posixpath
from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from runbook_gateway.catalog.catalog import Catalog
from runbook_gateway.catalog.includes import flattened, pages_in
from runbook_gateway.catalog.state import Entry
from runbook_gateway.documents.alerts.globs import lists
from runbook_gateway.documents.alerts.names import likely_headings, name_in, name_in_raw_heading, name_key
from runbook_gateway.documents.document import Document
from runbook_gateway.documents.markdown.outline import Section
from runbook_gateway.ids import is_index

# A folder for one alert may hold a second page beside its index.
_PAGES_OF_ONE_ALERT = 2


class Naming(NamedTuple):
    """One runbook answers to a name, spelled like this."""

    spelling: str
    entry: Entry


# By `name_key`.
NameIndex = dict[str, list[Naming]]


class AlertNames:
    """Each index is made when it is first needed, and none parses a page."""

    def __init__(self, catalog: Catalog) -> None:
        self._catalog = catalog

    @cached_property
    def listed(self) -> NameIndex:
        index = defaultdict(list)
        for entry in self._catalog.entries:
            for alert in entry.document.meta.alerts:
                index[name_key(alert)].append(Naming(alert, entry))
        return dict(index)

    @cached_property
    def files(self) -> NameIndex:
        index = defaultdict(list)
        for entry in self._catalog.entries:
            name = _own_name(entry)
            index[name_key(name)].append(Naming(name, entry))
        index.pop("", None)
        return dict(index)

    @cached_property
    def overviews(self) -> set[Entry]:
        """The index pages of folders with several other pages. They are named after a component, and no alert."""
        pages_under: Counter[str] = Counter()
        for entry in self._catalog.entries:
            folder = posixpath.dirname(entry.path)
            pages_under.update([folder, posixpath.dirname(folder)] if is_index(entry.path) else [folder])
        indexes = (entry for entry in self._catalog.entries if is_index(entry.path))
        return {entry for entry in indexes if pages_under[posixpath.dirname(entry.path)] > _PAGES_OF_ONE_ALERT}

    @cached_property
    def likely_headings(self) -> NameIndex:
        """Judged by the text alone: `sections_named` tells which are real."""
        # Most headings, such as Impact, stand on many pages.
        pages_by_line = defaultdict(list)
        for entry in self._catalog.entries:
            for line in likely_headings(entry.document.body):
                pages_by_line[line].append(entry)
            for include in flattened(entry.searched_includes):
                for line in likely_headings(include.text):
                    pages_by_line[line].append(entry)
            # A template's heading can stand for the title.
            if entry.document.meta.title:
                pages_by_line[entry.document.meta.title].append(entry)
        index: NameIndex = defaultdict(list)
        for line, entries in pages_by_line.items():
            name = name_in_raw_heading(line)
            index[name_key(name)] += [Naming(name, entry) for entry in entries]
        index.pop("", None)
        return dict(index)


def _own_name(entry: Entry) -> str:
    """An index page is named by its folder."""
    if not is_index(entry.path):
        return entry.file_name
    folder = entry.path.rpartition("/")[0]
    return folder.rpartition("/")[2]


def is_page_for(entry: Entry, alert: str) -> bool:
    listed = entry.document.meta.alerts
    return name_key(alert) == name_key(_own_name(entry)) or any(lists(each, alert) for each in listed)


def sections_named(entry: Entry, key: str) -> Iterator[Section]:
    """Those whose heading is the alert's name, leaving out one that lies inside another."""
    covered_until = 0
    for section in entry.document.outline.sections:
        if section.start >= covered_until and name_key(name_in(section.title)) == key:
            covered_until = section.end
            yield section


def sections_including(entry: Entry, key: str) -> Iterator[Section | None]:
    """Those that include a file with the alert's name as a heading. None is the text above the first heading."""
    for outermost in entry.searched_includes:
        if any(_has_heading(page, key) for page in pages_in((outermost,))):
            yield entry.document.outline.section_at(outermost.directive.start)


def _has_heading(page: Document, key: str) -> bool:
    return any(name_key(name_in(section.title)) == key for section in page.outline.sections)

"""The addresses at which a docs site or a wiki would publish each runbook."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from urllib.parse import unquote

from runbook_gateway.catalog.catalog import Catalog
from runbook_gateway.catalog.links.site_files import HTML_EXTENSION
from runbook_gateway.catalog.state import Entry, SourceState
from runbook_gateway.ids import fold, is_index, is_site_path, nfc, page_name, without_extension
from runbook_gateway.paths import relative_to

_RUNBOOK_WORD = re.compile(r"(run|play)-?books?")
_MAX_FOLDERS_COMPARED = 20

_Index = dict[str, list[Entry]]


def page_of(path: str) -> str:
    """A path as a docs site publishes it: lower-cased, with no extension, an index page as its folder."""
    path = HTML_EXTENSION.sub("", without_extension(path.strip("/")))
    if is_index(path):
        path = posixpath.dirname(path)
    return fold(path).replace(" ", "-")


def _path_in_source(entry: Entry) -> str:
    return relative_to(nfc(entry.source.folder), entry.path) or ""


def _own_page(entry: Entry) -> str:
    return page_of(page_name(_path_in_source(entry)))


def _addresses(entry: Entry) -> list[str]:
    addresses = entry.document.site.addresses(_own_page(entry), entry.document.header.values)
    return [address for address in addresses if ":/" not in address]


def _other_pages(entry: Entry) -> Iterator[str]:
    """Where else inside its source's folder a site may publish it."""
    if entry.is_unsupported:
        yield page_of(_path_in_source(entry))
    yield from (page_of(address) for address in _addresses(entry) if not address.startswith("/"))


def _paths_from_site_root(entry: Entry) -> Iterator[str]:
    for address in _addresses(entry):
        if address.startswith("/"):
            yield from (page_of(address), page_of(f"{entry.document.site.base}/{address.lstrip('/')}"))


def _site_aliases(entry: Entry) -> Iterator[str]:
    return (page_of(alias) for alias in entry.document.meta.aliases if alias.startswith("/"))


def _relative_aliases(entry: Entry) -> Iterator[str]:
    """Hugo starts them from the folder that holds the page's address."""
    folder = posixpath.dirname(_own_page(entry))
    for alias in entry.document.meta.aliases:
        if is_site_path(alias) and not alias.startswith("/"):
            yield page_of(posixpath.normpath(posixpath.join(folder, alias)))


def _only(entries: Iterable[Entry], sources: Sequence[SourceState]) -> Entry | None:
    """An address that two pages share names neither."""
    found = [entry for entry in entries if entry.source in sources]
    if len(found) > 1:
        found = [entry for entry in found if not entry.is_unsupported]
    return found[0] if len(found) == 1 else None


class SitePages:
    def __init__(self, catalog: Catalog) -> None:
        self._catalog = catalog

    def _index(self, keys_of: Callable[[Entry], Iterable[str]]) -> _Index:
        index = defaultdict(list)
        for entry in self._catalog.entries:
            for key in set(keys_of(entry)):
                index[key].append(entry)
        return dict(index)

    @cached_property
    def _by_file(self) -> dict[tuple[SourceState, str], Entry]:
        return {(entry.source, entry.path): entry for entry in self._catalog.entries}

    @cached_property
    def _by_own_page(self) -> _Index:
        return self._index(lambda entry: [_own_page(entry)])

    @cached_property
    def _by_other_page(self) -> _Index:
        return self._index(_other_pages)

    @cached_property
    def _by_name(self) -> _Index:
        return self._index(lambda entry: [posixpath.basename(page_of(unquote(_own_page(entry))))])

    @cached_property
    def _by_relative_alias(self) -> _Index:
        return self._index(_relative_aliases)

    @cached_property
    def _by_alias(self) -> _Index:
        return self._index(_site_aliases)

    @cached_property
    def _by_path_from_root(self) -> _Index:
        return self._index(_paths_from_site_root)

    def in_file(self, path: str, source: SourceState) -> Entry | None:
        return self._by_file.get((source, path))

    def claiming(self, site_path: str) -> list[Entry]:
        """The runbooks that list this path under `aliases`."""
        return self._by_alias.get(page_of(site_path), [])

    def named(self, name: str, source: SourceState) -> list[Entry]:
        """The pages with this file name, in any folder."""
        return [entry for entry in self._by_name.get(page_of(name), []) if entry.source is source]

    def inside(self, path: str, sources: Sequence[SourceState]) -> Entry | None:
        """By the page's path from its source's folder."""
        page = page_of(path)
        own = [entry for entry in self._by_own_page.get(page, []) if entry.source in sources]
        if own:
            return _only(own, sources)
        if page in self._by_other_page:
            return _only(self._by_other_page[page], sources)
        return _only(self._by_relative_alias.get(page, []), sources)

    def at(self, path: str, source: SourceState) -> Entry | None:
        """By the page's path from the root of the source's tree."""
        inside = relative_to(fold(source.folder), fold(path))
        return None if inside is None else self.inside(inside, [source])

    def declaring(self, site_path: str, sources: Sequence[SourceState]) -> Entry | None:
        """By a path from the site's root that the page's front matter gives."""
        page = page_of(site_path)
        return _only(self._by_path_from_root.get(page, []), sources) or _only(self.claiming(site_path), sources)

    def ending(self, site_path: str, sources: Sequence[SourceState], alert: str = "") -> Entry | None:
        """Match a page whose site root is not known, by the whole of its path inside the source."""
        declared = self.declaring(site_path, sources)
        if declared:
            return declared
        parts = page_of(site_path).split("/")
        for start in range(max(0, len(parts) - _MAX_FOLDERS_COMPARED), len(parts)):
            tail = "/".join(parts[start:])
            entry = self.inside(tail, sources) if tail else None
            if entry is None:
                continue
            # One shared last word is an accident, unless something else says that this is our site.
            folder_above = parts[start - 1] if start else ""
            if "/" in tail or tail == fold(alert) or _is_runbooks_folder(folder_above, entry.source):
                return entry
        return None


def _is_runbooks_folder(name: str, source: SourceState) -> bool:
    own_name = fold(posixpath.basename(source.settings.path))
    return name in ("", own_name) or _RUNBOOK_WORD.fullmatch(name) is not None

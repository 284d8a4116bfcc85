"""What is at a path of a source, or at a URL into its own repository, wiki or docs site."""

import posixpath
import re
from collections.abc import Iterator
from dataclasses import replace
from urllib.parse import urlsplit

from runbook_gateway.catalog.catalog import Catalog
from runbook_gateway.catalog.links.site_files import file_at, file_from_site_root, is_page_address
from runbook_gateway.catalog.links.site_pages import SitePages
from runbook_gateway.catalog.links.targets import Address, Target
from runbook_gateway.catalog.state import Entry, SourceState
from runbook_gateway.ids import fold, is_markdown, nfc
from runbook_gateway.paths import relative_to
from runbook_gateway.sources.forge import Located

MAY_BE_ON_SITE = "matches no page here, though the site may have one, or redirect it"
_MAIN_BRANCHES = (None, "main", "master", "HEAD", "trunk", "develop")
_COMMIT = re.compile("[0-9a-f]{7,}")
_MAX_SLASHES_IN_BRANCH = 3


def joined(folder: str, path: str) -> str:
    """A path from the tree's root, which is the empty one."""
    whole = posixpath.normpath(posixpath.join(folder, path)).lstrip("/")
    return "" if whole == "." else whole


class Places:
    def __init__(self, catalog: Catalog, pages: SitePages, looks_at_files: bool) -> None:
        self._looks_at_files = looks_at_files
        self._catalog = catalog
        self._pages = pages

    def _file_at(self, source: SourceState, path: str) -> str | None:
        return file_at(source, path) if self._looks_at_files else None

    def file_from_site_root(self, source: SourceState, path: str, folder: str) -> str | None:
        return file_from_site_root(source, path, folder) if self._looks_at_files else None

    def at_path(self, source: SourceState, path: str, anchor: str | None) -> Target:
        entry = self._file_in_repository(source, path)
        if entry is None and not is_markdown(path):
            entry = self._pages.at(path, source)
            if entry is None:
                path = self._file_at(source, path) or path
                entry = self._file_in_repository(source, path)
        return Target(source, path, entry, anchor)

    def _file_in_repository(self, source: SourceState, path: str) -> Entry | None:
        sources = [source]
        if source.checkout:
            sources += self._catalog.sources_in(source.checkout.repository)
        for holder in sources:
            entry = self._pages.in_file(path, holder)
            if entry:
                return entry
        return None

    def at_url(self, address: Address) -> Target | None:
        """None if it is no source's."""
        unmatched = None
        for source in self._catalog.sources:
            for target in self._readings_of(address, source):
                if target.entry:
                    return target
                unmatched = unmatched or target
        return unmatched

    def _readings_of(self, address: Address, source: SourceState) -> Iterator[Target]:
        for forge in source.checkout.forges if source.checkout else ():
            located = forge.locate(address.url)
            if located and located.is_wiki_page:
                yield from self._in_wiki(source, located, address.anchor, is_surely_ours=forge.is_wiki)
            elif located:
                yield from self._in_repository(source, located, address.anchor)
        site_url = source.settings.site_url
        if site_url and address.url.hostname == urlsplit(site_url).hostname:
            on_site = self.on_own_site(source, address)
            if on_site:
                yield on_site

    def _in_repository(self, source: SourceState, located: Located, anchor: str | None) -> Iterator[Target]:
        parts = _normal(located.path).split("/")
        is_main = located.ref in _MAIN_BRANCHES
        is_ref_whole = located.is_ref_whole or is_main or _COMMIT.fullmatch(located.ref or "")
        slashes = 0 if is_ref_whole else min(_MAX_SLASHES_IN_BRANCH, len(parts) - 1)
        for start in range(slashes + 1):
            yield replace(self.at_path(source, "/".join(parts[start:]), anchor), must_exist=is_main)

    def _in_wiki(
        self, source: SourceState, located: Located, anchor: str | None, is_surely_ours: bool
    ) -> Iterator[Target]:
        page = _normal(located.path)
        yield replace(self.at_path(source, page, anchor), must_exist=is_surely_ours)
        yield Target(source, None, self._pages.inside(page, [source]), anchor)
        namesakes = self._pages.named(page, source)
        if len(namesakes) == 1:
            yield Target(source, None, namesakes[0], anchor)

    def on_own_site(self, source: SourceState, address: Address) -> Target | None:
        """Gives None unless the path lies under the source's `site_url`, or is that of one of its pages."""
        if not source.settings.site_url:
            return None
        site_path = urlsplit(source.settings.site_url).path.strip("/")
        path = address.path.strip("/")
        if relative_to(fold(site_path), fold(path)) is None:
            # A page's front matter may move it anywhere on the site.
            entry = self._pages.declaring(path, [source])
            return Target(source, None, entry, address.anchor) if entry else None
        inside = path[len(site_path) :].lstrip("/")
        entry = self._pages.inside(inside, [source])
        entry = entry or self._pages.declaring(path, [source]) or self._pages.declaring(inside, [source])
        if entry:
            return Target(source, None, entry, address.anchor)
        file = self._file_at(source, posixpath.join(source.folder, _normal(inside)))
        if file:
            return Target(source, file, None, address.anchor)
        if not inside or not (is_page_address(inside) or is_markdown(inside)):
            return Target(source, None, None, address.anchor, must_exist=False)
        return Target(source, None, None, address.anchor, doubt=MAY_BE_ON_SITE)


def _normal(path: str) -> str:
    return nfc(posixpath.normpath("/" + path)).strip("/")

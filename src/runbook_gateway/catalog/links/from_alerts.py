"""Where an alert's link leads. It can come from a request, so it only selects from the catalog."""

import posixpath
from urllib.parse import unquote

from runbook_gateway.catalog.catalog import Catalog
from runbook_gateway.catalog.links.places import Places
from runbook_gateway.catalog.links.site_pages import SitePages
from runbook_gateway.catalog.links.targets import Address, Target
from runbook_gateway.catalog.state import Entry
from runbook_gateway.ids import is_markdown, written_id
from runbook_gateway.sources import azure_devops
from runbook_gateway.sources.forge import is_file_page


class LinksFromAlerts:
    def __init__(self, catalog: Catalog, pages: SitePages) -> None:
        self._catalog = catalog
        self._pages = pages
        self._places = Places(catalog, pages, looks_at_files=False)

    def target(self, address: Address, alert: str) -> Target | None:
        if address.url.scheme == "runbook":
            runbook_id = written_id(unquote(address.url.netloc) + address.path)
            return Target(None, None, self._catalog.named(runbook_id), address.anchor)
        if address.is_url:
            return self._places.at_url(address) or self._at_unknown_address(address, alert)
        return self._at_path(address)

    def _at_unknown_address(self, address: Address, alert: str) -> Target | None:
        # A source that knows its own address can rule out other repositories and other sites.
        if is_file_page(address.url):
            sources = [source for source in self._catalog.sources if not (source.checkout and source.checkout.forges)]
        else:
            sources = [source for source in self._catalog.sources if not source.settings.site_url]
        entry = self._pages.ending(azure_devops.file_in(address.url) or address.path, sources, alert)
        return Target(entry.source, entry.path, entry, address.anchor) if entry else None

    def _at_path(self, address: Address) -> Target | None:
        path = posixpath.normpath(address.path).lstrip("/")
        entry = self._file_in_any_source(path)
        entry = entry or self._pages.ending(path, self._catalog.sources) or self._catalog.get(written_id(path))
        if entry:
            return Target(entry.source, entry.path, entry, address.anchor)
        if not is_markdown(path):
            return None
        return Target(None, path, None, address.anchor, possible_sources=self._catalog.sources)

    def _file_in_any_source(self, path: str) -> Entry | None:
        """`path` may start at the repository's root, or at the source's folder."""
        for source in self._catalog.sources:
            for start in ("", source.folder):
                entry = self._places.at_path(source, posixpath.join(start, path), None).entry
                if entry:
                    return entry
        return None

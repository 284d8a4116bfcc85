"""Where a link leads. One resolver serves readings, alerts and `check`; nothing is ever fetched."""

import posixpath
import re
from dataclasses import replace
from functools import cache

from runbook_gateway.catalog.catalog import Catalog
from runbook_gateway.catalog.included_headings import PageAnchors
from runbook_gateway.catalog.links.from_alerts import LinksFromAlerts
from runbook_gateway.catalog.links.from_pages import LinksFromPages
from runbook_gateway.catalog.links.labels import Labels
from runbook_gateway.catalog.links.places import Places
from runbook_gateway.catalog.links.site_pages import SitePages
from runbook_gateway.catalog.links.targets import Address, Target
from runbook_gateway.catalog.state import Entry
from runbook_gateway.documents.markdown.outline import Link
from runbook_gateway.ids import nfc

__all__ = ["LinkResolver", "Target", "is_templated"]

# Guessing at the file behind a site's address takes dozens of looks at the disk for each link.
_MAX_LINKS_GUESSED = 5000
# Only Azure DevOps names the file in the query string.
_TEMPLATED_PLACE = re.compile(r"[^?#]*\{\{|[^#]*/_git/[^#]*[?&]path=[^&#]*\{\{")


def is_templated(alert_link: str) -> bool:
    """Whether the page that an alert's link names is known only once a template in it is filled in."""
    return _TEMPLATED_PLACE.match(alert_link) is not None


class LinkResolver:
    def __init__(self, catalog: Catalog) -> None:
        self._pages = SitePages(catalog)
        self._from_alerts = LinksFromAlerts(catalog, self._pages)
        labels = Labels(catalog)
        self._from_pages = LinksFromPages(self._pages, Places(catalog, self._pages, looks_at_files=True), labels)
        self._from_huge_pages = LinksFromPages(self._pages, Places(catalog, self._pages, looks_at_files=False), labels)
        self._anchors_of = cache(lambda entry: PageAnchors(entry.document, entry.searched_includes))

    def claiming_site_path(self, path: str) -> list[Entry]:
        return self._pages.claiming(path)

    def for_alert(self, link: str, alert: str) -> Target | None:
        """None for a link that cannot be placed in any source."""
        address = None if is_templated(link) else Address.parse(link)
        target = self._with_own_anchor(self._from_alerts.target(address, alert)) if address else None
        if target is None or target.entry is None or target.anchor is None:
            return target
        # An alert's link may be older than the site, and have the anchor that another generator gave.
        outline = target.entry.document.outline
        section = None if outline.has_anchor(target.anchor) else outline.section(target.anchor)
        return replace(target, anchor=section.anchor) if section else target

    def in_runbook(self, link: Link, origin: Entry, path: str | None = None) -> Target | None:
        """None for a link that leaves the repository. `path` is where the text stood, if not at the entry's."""
        is_huge = len(origin.document.outline.links) > _MAX_LINKS_GUESSED
        links = self._from_huge_pages if is_huge else self._from_pages
        folder = posixpath.dirname(path or nfc(origin.git_path))
        return self._with_own_anchor(links.target(link, origin, folder))

    def _with_own_anchor(self, target: Target | None) -> Target | None:
        """Spells the anchor so that a reading opens the section that the link opens on the site."""
        if target is None or target.entry is None or target.anchor is None:
            return target
        anchors = self._anchors_of(target.entry)
        if not anchors.may_differ(target.anchor):
            return target
        try:
            section = anchors.linked(target.anchor)
        except KeyError:
            return target
        outline = target.entry.document.outline
        if outline.has_anchor(target.anchor) and outline.section(target.anchor) is section:
            return target
        return replace(target, anchor=section.anchor if section else None, label=None)

"""Where a link in a page leads: as a forge would have it, or else as a docs site would."""

import posixpath
import re
from dataclasses import replace
from functools import cache
from urllib.parse import unquote

from runbook_gateway.catalog.links.labels import Labels
from runbook_gateway.catalog.links.places import MAY_BE_ON_SITE, Places, joined
from runbook_gateway.catalog.links.site_files import is_page_address, is_site
from runbook_gateway.catalog.links.site_pages import SitePages
from runbook_gateway.catalog.links.targets import Address, Target
from runbook_gateway.catalog.links.wiki_links import WikiLinks
from runbook_gateway.catalog.state import Entry, SourceState
from runbook_gateway.documents.markdown.outline import Link
from runbook_gateway.ids import is_markdown, nfc, without_extension
from runbook_gateway.paths import lies_in

_TEMPLATE = re.compile(r"\{\{|\{%|<%|\$\{|\$[A-Z]|\{[\w-]+\}|(?:<|%3C)[A-Z_]+(?:>|%3E)")
_ONLY_FROM_ROOT = "leads somewhere only from the root of the folder or site, not from this page"


class LinksFromPages:
    def __init__(self, pages: SitePages, places: Places, labels: Labels) -> None:
        self._pages = pages
        self._places = places
        self._labels = labels
        self._wiki_links = WikiLinks(pages, places)
        self._is_site = cache(is_site)

    def target(self, link: Link, origin: Entry, folder: str) -> Target | None:
        if link.wiki_names:
            return self._wiki_links.target(link, origin, folder)
        if link.lookup == "label":
            missing = Target(origin.source, None, None, None, label=link.target)
            return self._labels.target(link.target, origin) or missing
        site = origin.document.site
        href = site.destination(link.target)
        address = Address.parse(href)
        if address is None or _TEMPLATE.search(href):
            return None
        if address.is_url:
            target = self._places.at_url(address)
            # Unlike an alert's, a page's link to the site is not known to be meant for a runbook.
            return replace(target, must_exist=False) if target and target.doubt else target
        if not address.path and link.lookup != "root":
            return self._on_own_page(address, origin)
        if link.lookup == "name":
            return self._by_name(address, origin.source, folder)
        target = self._at_path(address, link, origin, folder)
        if target.exists and not target.doubt:
            return target
        for spelling in site.other_spellings(address.url.path):
            other = self._at_path(replace(address, path=nfc(unquote(spelling))), link, origin, folder)
            if other.exists:
                return other
        if "/" not in href:
            target = self._as_label(address.path, target, origin)
        # A label may look like any file's name.
        may_be_generated = site.generates_pages and (is_page_address(address.path) or target.label)
        may_be_added = site.adds_labels and target.label and is_page_address(address.path)
        if not target.exists and (may_be_generated or may_be_added):
            return replace(target, must_exist=False, doubt=MAY_BE_ON_SITE)
        return target

    def _on_own_page(self, address: Address, origin: Entry) -> Target:
        target = Target(origin.source, origin.path, origin, address.anchor)
        if address.anchor is None or origin.document.outline.has_anchor(address.anchor):
            return target
        return self._as_label(address.anchor, target, origin)

    def _as_label(self, name: str, otherwise: Target, origin: Entry) -> Target:
        site = origin.document.site
        labelled = self._labels.target(name, origin) if site.has_labels or site.is_guess else None
        return labelled or replace(otherwise, label=name if site.has_labels else None)

    def _at_path(self, address: Address, link: Link, origin: Entry, folder: str) -> Target:
        if link.lookup != "root" and not address.path.startswith("/"):
            return self._relative(address, origin, folder)
        source = origin.source
        site = origin.document.site
        inside = address.path if link.lookup == "root" else site.inside(address.path)
        if inside is not None and site.is_known:
            on_site = self._places.at_path(source, joined(site.folder, inside.lstrip("/")), address.anchor)
            if on_site.entry:
                return on_site
        target = self._from_root(replace(address, path="/" + address.path.lstrip("/")), source, folder)
        if inside is None or target.exists or (target.must_exist and not is_page_address(inside)):
            return target
        # The link surely stays on this site, so its page is more likely gone than somewhere else.
        found = self._from_root(replace(address, path="/" + inside.lstrip("/")), source, folder)
        return found if found.exists else replace(target, must_exist=False, doubt=MAY_BE_ON_SITE, address=inside or "/")

    def _relative(self, address: Address, origin: Entry, folder: str) -> Target:
        source = origin.source
        path = joined(folder, address.path)
        target = self._places.at_path(source, path, address.anchor)
        if target.entry:
            return target
        if not is_markdown(address.path):
            # A docs site serves each page as a folder, one level below the file.
            as_folder = joined(without_extension(origin.path), address.path)
            on_site = self._places.at_path(source, as_folder, address.anchor)
            if on_site.entry or (on_site.exists and not target.exists):
                return on_site
        if target.exists:
            return target

        # Some generators also try a relative path from their root. To a forge, it is broken.
        generator = origin.document.site.generator
        is_published = generator.starts_links_at_root or self._is_site(source)
        is_page = is_page_address(address.path)
        if not address.path.startswith(".") and (is_page or is_published):
            rooted = self._under_any_root(address, source, folder)
            if rooted:
                return rooted if generator.starts_links_at_root else replace(rooted, doubt=_ONLY_FROM_ROOT)

        if generator.image_folder and not is_page:
            among_images = replace(address, path=joined(generator.image_folder, address.path))
            image = self._under_any_root(among_images, source, folder)
            if image:
                return image

        site = origin.document.site
        if is_page and site.is_known and site.is_placed and not lies_in(site.folder, path):
            # It climbs out of this site, perhaps to another on the same host.
            return replace(target, must_exist=False, doubt=MAY_BE_ON_SITE if lies_in("", path) else None)
        if source.checkout and not lies_in("", path):
            # Above the repository's root lie the forge's own pages, such as ../../issues.
            return replace(target, must_exist=is_markdown(path))
        if is_page and not lies_in(source.folder, path):
            # The rest of the site has pages that no file here stands for.
            if is_published:
                return replace(target, must_exist=False, doubt=MAY_BE_ON_SITE)
            return replace(target, must_exist=not address.path.endswith(".html"))
        return target

    def _from_root(self, address: Address, source: SourceState, folder: str) -> Target:
        """On a forge this starts from the repository's root; on a docs site, from the site's."""
        path = joined("", address.path)
        target = self._places.at_path(source, path, address.anchor)
        if target.entry:
            return target
        on_own_site = self._places.on_own_site(source, address)
        if on_own_site and on_own_site.exists:
            return on_own_site
        entry = self._pages.ending(address.path, [source])
        if entry:
            return replace(target, entry=entry)
        if target.exists:
            return target
        rooted = self._under_any_root(address, source, folder)
        if rooted:
            return rooted

        if on_own_site and on_own_site.doubt and not is_markdown(path):
            return replace(target, must_exist=False, doubt=on_own_site.doubt)
        starts_in_tree = source.tree is not None and source.tree.exists(path.partition("/")[0])
        if source.checkout is None or not (is_markdown(path) or starts_in_tree):
            return replace(target, must_exist=False)
        if not is_markdown(path) and self._is_site(source):
            return replace(target, must_exist=False, doubt=MAY_BE_ON_SITE)
        return target

    def _under_any_root(self, address: Address, source: SourceState, folder: str) -> Target | None:
        file = self._places.file_from_site_root(source, address.path, source.folder)
        # Several sites can share one source, each with a root of its own.
        file = file or self._places.file_from_site_root(source, address.path, folder)
        if file:
            return self._places.at_path(source, file, address.anchor)
        entry = self._pages.inside(address.path, [source])
        return Target(source, entry.path, entry, address.anchor) if entry else None

    def _by_name(self, address: Address, source: SourceState, folder: str) -> Target:
        """Tries the page's folder, then the site's root, then the bare name, all without case."""
        path = joined(folder, address.path)
        target = self._places.at_path(source, path, address.anchor)
        entry = target.entry or self._pages.at(path, source) or self._pages.ending(address.path, [source])
        namesakes = self._pages.named(address.path, source)
        if entry is None and len(namesakes) == 1:
            entry = namesakes[0]
        if entry or target.exists:
            return replace(target, entry=entry)
        rooted = self._under_any_root(address, source, folder)
        if rooted:
            return rooted
        names_our_folder = posixpath.basename(source.folder) in address.path.split("/")
        return replace(target, must_exist=names_our_folder or not address.path.startswith("/"))

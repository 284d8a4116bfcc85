"""Where a link in a page leads: as a forge would have it, or else as a docs site would."""

import posixpath
import re
from dataclasses import replace
from functools import cache

from runbook_gateway.catalog.links.places import MAY_BE_ON_SITE, Places, joined
from runbook_gateway.catalog.links.site_files import is_page_address, is_site
from runbook_gateway.catalog.links.site_pages import SitePages
from runbook_gateway.catalog.links.targets import Address, Target
from runbook_gateway.catalog.links.wiki_links import WikiLinks
from runbook_gateway.catalog.state import Entry, SourceState
from runbook_gateway.documents.markdown.outline import Link
from runbook_gateway.generators.site import Site
from runbook_gateway.generators.unknown import likely_generator
from runbook_gateway.ids import is_markdown, without_extension
from runbook_gateway.sources.trees import lies_in

_TEMPLATE = re.compile(r"\{\{|\{%|<%|\$\{|\$[A-Z]|\{[\w-]+\}|(?:<|%3C)[A-Z_]+(?:>|%3E)")
_DOCUSAURUS_ROOT = "@site/"
_ONLY_FROM_ROOT = "leads somewhere only from the root of the folder or site, not from this page"


class LinksFromPages:
    def __init__(self, pages: SitePages, places: Places) -> None:
        self._pages = pages
        self._places = places
        self._wiki_links = WikiLinks(pages, places)
        self._is_site = cache(is_site)

    def target(self, link: Link, origin: Entry, folder: str) -> Target | None:
        if link.wiki_names:
            return self._wiki_links.target(link, origin, folder)
        address = Address.parse(link.target)
        if address is None or _TEMPLATE.search(link.target):
            return None
        if address.is_url:
            target = self._places.at_url(address)
            # Unlike an alert's, a page's link to the site is not known to be meant for a runbook.
            return replace(target, must_exist=False) if target and target.doubt else target
        if not address.path:
            return Target(origin.source, origin.path, origin, address.anchor)
        if link.is_hugo_ref:
            return self._hugo_ref(address, origin.source, folder)
        if address.path.startswith(_DOCUSAURUS_ROOT):
            address = replace(address, path="/" + address.path.removeprefix(_DOCUSAURUS_ROOT))
        if address.path.startswith("/"):
            return self._from_root(address, origin.source, folder)
        return self._relative(address, origin, folder)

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
        generator = likely_generator(origin.path) or Site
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

    def _hugo_ref(self, address: Address, source: SourceState, folder: str) -> Target:
        """Hugo tries the page's folder, then the site's root, then the bare name, all without case."""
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

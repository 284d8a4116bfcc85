"""Where a [[wiki link]] leads."""

from dataclasses import replace

from runbook_gateway.catalog.links.places import Places, joined
from runbook_gateway.catalog.links.site_pages import SitePages
from runbook_gateway.catalog.links.targets import Target
from runbook_gateway.catalog.state import Entry
from runbook_gateway.documents.markdown.outline import Link
from runbook_gateway.ids import nfc

_ONLY_BY_LABEL = "names a page only after its |, where GitHub's and GitLab's wikis look and others do not"
_SEVERAL_PAGES = "could mean several pages"


class WikiLinks:
    def __init__(self, pages: SitePages, places: Places) -> None:
        self._pages = pages
        self._places = places

    def target(self, link: Link, origin: Entry, folder: str) -> Target | None:
        """Obsidian writes [[page|label]], and the wikis of GitHub and GitLab write [[label|page]]."""
        if any("://" in name for name in link.wiki_names):
            return None
        checkout = origin.source.checkout
        is_forge_wiki = checkout is not None and any(forge.is_wiki for forge in checkout.forges)
        names = link.wiki_names[::-1] if is_forge_wiki else link.wiki_names
        target = self._page(names[0], origin, folder)
        if not target.exists and len(names) > 1:
            by_label = self._page(names[1], origin, folder)
            if by_label.exists:
                return by_label if is_forge_wiki else replace(by_label, doubt=_ONLY_BY_LABEL)
        if link.is_image and not target.exists:
            # Obsidian finds an embedded file in any folder.
            return replace(target, must_exist=False)
        return target

    def _page(self, written: str, origin: Entry, folder: str) -> Target:
        source = origin.source
        name, _, heading = nfc(written).partition("#")
        # Obsidian's #^id names a block, not a heading.
        anchor = heading if heading and not heading.startswith("^") else None
        if not name:
            return Target(source, origin.path, origin, anchor)
        for start in (folder, source.folder):
            target = self._places.at_path(source, joined(start, name.lstrip("/")), anchor)
            if target.entry:
                return target
        namesakes = self._pages.named(name, source)
        if len(namesakes) == 1:
            return Target(source, namesakes[0].path, namesakes[0], anchor)
        if namesakes:
            return Target(source, None, None, anchor, must_exist=False, doubt=_SEVERAL_PAGES)
        file = self._places.file_from_site_root(source, name, folder)
        return Target(source, file or joined(folder, name), None, anchor)

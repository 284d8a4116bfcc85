"""Where a link leads. One resolver serves readings, alerts and `check`; nothing is ever fetched."""

import os
import posixpath
import re
from collections import defaultdict
from dataclasses import dataclass, replace
from functools import cached_property
from urllib.parse import SplitResult, unquote, urlsplit

from runbook_gateway.catalog.catalog import Catalog
from runbook_gateway.catalog.state import Entry, SourceState
from runbook_gateway.documents.outline import Link
from runbook_gateway.ids import fold, is_index, is_markdown, nfc, without_extension, written_id
from runbook_gateway.sources.forge import is_file_page
from runbook_gateway.sources.trees import relative_to

_MAIN_BRANCHES = (None, "main", "master", "HEAD", "trunk", "develop")
_LINE_ANCHOR = re.compile(r"L\d+(C\d+)?(-L?\d+(C\d+)?)?|lines-[\d:]+")
_RUNBOOK_WORD = re.compile(r"(run|play)-?books?")


@dataclass(frozen=True)
class Target:
    source: SourceState | None
    # The path in the source's tree that the link names, where it names one.
    path: str | None
    entry: Entry | None
    anchor: str | None
    # False where the link may work although nothing here matches: another branch, or a site's own route.
    must_exist: bool = True


def _page(path: str) -> str:
    """A path as a docs site publishes it: lower-cased, with no extension, an index page as its folder."""
    path = re.sub(r"\.html?\Z", "", without_extension(path.strip("/")))
    path = path.rpartition("/")[0] if is_index(path) else path
    return fold(path).replace(" ", "-")


def _split(href: str) -> tuple[SplitResult, str, str | None] | None:
    try:
        url = urlsplit(href.strip())
    except ValueError:
        return None
    anchor = nfc(unquote(url.fragment))
    return url, nfc(unquote(url.path)), anchor if anchor and not _LINE_ANCHOR.fullmatch(anchor) else None


def _only(entries: list[Entry] | None) -> Entry | None:
    return entries[0] if entries and len(entries) == 1 else None


class LinkResolver:
    def __init__(self, catalog: Catalog) -> None:
        self._catalog = catalog

    @cached_property
    def _by_path(self) -> dict[tuple[SourceState, str], Entry]:
        return {(entry.source, entry.path): entry for entry in self._catalog.entries}

    @cached_property
    def _by_page(self) -> dict[str, list[Entry]]:
        """Keyed by the page's path inside its source."""
        pages = defaultdict(list)
        for entry in self._catalog.entries:
            pages[_page(relative_to(nfc(entry.source.folder), entry.path) or "")].append(entry)
        return dict(pages)

    @cached_property
    def _by_last_word(self) -> dict[str, list[Entry]]:
        names: dict[str, list[Entry]] = defaultdict(list)
        for page, entries in self._by_page.items():
            names[page.rpartition("/")[2]] += entries
        return dict(names)

    @cached_property
    def _site_aliases(self) -> dict[str, list[Entry]]:
        aliases = defaultdict(list)
        for entry in self._catalog.entries:
            for page in {_page(alias) for alias in entry.document.meta.aliases if alias.startswith("/")}:
                aliases[page].append(entry)
        return dict(aliases)

    def claiming_site_path(self, path: str) -> list[Entry]:
        return self._site_aliases.get(_page(path), [])

    def in_runbook(self, link: Link, origin: Entry, path: str | None = None) -> Target | None:
        """None for a link that leaves the repository. `path` is where the text stood, if not at the entry's."""
        if not (parts := _split(link.target)):
            return None
        url, written, anchor = parts
        source, here = origin.source, posixpath.dirname(path or nfc(origin.git_path))
        if url.scheme or url.netloc:
            return self._in_known_place(url, anchor)
        if not written:
            return Target(source, origin.path, origin, anchor)
        joined = posixpath.normpath(posixpath.join(here, written)).lstrip("/")
        target = self._at(source, "" if joined == "." else joined, anchor)
        if target.entry:
            return target
        if link.is_hugo_ref:
            # Hugo tries the page's folder, then the site's root, then the bare name, all without case.
            by_name = self._by_last_word.get(_page(written)) if "/" not in written else None
            entry = self._page_at(source, joined) or self._on_site(written, [source]) or _only(by_name)
            under_folder = posixpath.basename(source.folder) in written.split("/") or not written.startswith("/")
            return replace(target, entry=entry, must_exist=under_folder)
        if written.startswith("/"):
            # On a forge this starts from the repository's root; on a docs site, from the site's.
            entry = self._on_site(written, [source])
            from_root = is_markdown(written) or (source.tree and source.tree.exists(joined.partition("/")[0]))
            return replace(target, entry=entry, must_exist=bool(source.checkout and from_root))
        if not is_markdown(written):
            # A docs site serves each page as a folder, one level below the file.
            as_folder = posixpath.normpath(posixpath.join(without_extension(origin.path), written))
            # The rest of the site has pages that no file here stands for.
            elsewhere = written.endswith(".html") and relative_to(source.folder, joined) is None
            return replace(target, entry=self._page_at(source, as_folder), must_exist=not elsewhere)
        return target

    def for_alert(self, link: str, alert: str) -> Target | None:
        """None for a link that cannot be placed in any source."""
        if "{{" in link.partition("#")[0] or not (parts := _split(link)):
            return None
        url, written, anchor = parts
        anchor = None if "{{" in link else anchor
        sources = list(self._catalog.sources)
        if url.scheme == "runbook":
            return Target(None, None, self._catalog.named(written_id(unquote(url.netloc) + written)), anchor)
        if url.scheme or url.netloc:
            if target := self._in_known_place(url, anchor):
                return target
            # A source that knows its own address can rule out other repositories and other sites.
            if is_file_page(url):
                sources = [source for source in sources if not (source.checkout and source.checkout.forges)]
            else:
                sources = [source for source in sources if not source.settings.site_url]
            entry = self._on_site(written, sources, alert)
            return Target(entry.source, entry.path, entry, anchor) if entry else None
        path = posixpath.normpath(written).lstrip("/")
        places = (self._at(s, place, anchor) for s in sources for place in (path, posixpath.join(s.folder, path)))
        entry = next((place.entry for place in places if place.entry), None)
        entry = entry or self._on_site(path, sources) or self._catalog.get(written_id(path))
        if entry:
            return Target(entry.source, entry.path, entry, anchor)
        if not is_markdown(path):
            return None
        return Target(next((s for s in sources if s.tree and s.tree.exists(path)), None), path, None, anchor)

    def _at(self, source: SourceState, path: str, anchor: str | None) -> Target:
        entry = self._by_path.get((source, path))
        if entry is None and not is_markdown(path):
            entry = self._page_at(source, path)
        if entry is None and source.checkout:
            others = self._catalog.sources_in(source.checkout.repository)
            entry = next(filter(None, (self._by_path.get((other, path)) for other in others)), None)
        return Target(source, path, entry, anchor)

    def _page_at(self, source: SourceState, path: str) -> Entry | None:
        inside = relative_to(fold(source.folder), fold(path))
        found = self._by_page.get(_page(inside), []) if inside is not None else []
        return _only([entry for entry in found if entry.source is source])

    def _in_known_place(self, url: SplitResult, anchor: str | None) -> Target | None:
        """A URL into a source's own repository, or its configured docs site."""
        unmatched = None
        for source in self._catalog.sources:
            for target in self._candidates(source, url, anchor):
                if target.entry:
                    return target
                unmatched = unmatched or target
        return unmatched

    def _candidates(self, source: SourceState, url: SplitResult, anchor: str | None) -> list[Target]:
        found = []
        for forge in source.checkout.forges if source.checkout else ():
            if located := forge.locate(url):
                ref, path = located
                parts = nfc(posixpath.normpath("/" + path)).strip("/").split("/")
                # A branch's name can hold slashes, so where the path starts is not certain.
                starts = range(1 if ref in _MAIN_BRANCHES or re.fullmatch("[0-9a-f]{7,}", ref or "") else 4)
                places = (self._at(source, "/".join(parts[start:]), anchor) for start in starts if start < len(parts))
                found += [replace(place, must_exist=ref in _MAIN_BRANCHES) for place in places]
                if forge.is_wiki:
                    found.append(Target(source, None, _only(self._by_last_word.get(_page(path))), anchor))
        if source.settings.site_url:
            site = urlsplit(source.settings.site_url)
            inside = relative_to(fold(site.path.strip("/")), fold(unquote(url.path).strip("/")))
            if url.hostname == site.hostname and inside is not None:
                entry = self._page_at(source, posixpath.join(source.folder, inside))
                entry = entry or _only(self.claiming_site_path(unquote(url.path)))
                is_page = bool(inside) and "." not in _page(inside).rpartition("/")[2]
                found.append(Target(source, None, entry, anchor, must_exist=is_page))
        return found

    def _on_site(self, path: str, sources: list[SourceState], alert: str = "") -> Entry | None:
        """Match a page whose site root is not known, by the whole of its path inside the source."""
        page = _page(path)
        if entry := _only([entry for entry in self.claiming_site_path(path) if entry.source in sources]):
            return entry
        parts = page.split("/")
        for start in range(max(0, len(parts) - 20), len(parts)):
            tail, before = "/".join(parts[start:]), parts[start - 1] if start else ""
            entry = _only([entry for entry in self._by_page.get(tail, []) if entry.source in sources])
            if entry is None or not tail:
                continue
            # One shared last word is an accident, unless something else says that this is our site.
            folder_name = fold(os.path.basename(entry.source.settings.path))
            is_ours = before in ("", folder_name) or _RUNBOOK_WORD.fullmatch(before)
            if "/" in tail or is_ours or tail == fold(alert):
                return entry
        return None

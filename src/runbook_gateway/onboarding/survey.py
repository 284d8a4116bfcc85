"""What a repository holds, folder by folder: its current pages, its code and its docs sites."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from runbook_gateway.generators.site import Site
from runbook_gateway.ids import is_markdown
from runbook_gateway.onboarding.folders import (
    by_folder,
    common_folder,
    folders_of,
    outermost,
    outside,
    place_holding,
)
from runbook_gateway.onboarding.inventory import Inventory
from runbook_gateway.onboarding.old_copies import has_old_name, old_versions
from runbook_gateway.onboarding.page_kinds import is_code, manual_pages, name_of
from runbook_gateway.sources.trees import has_hidden_part

_RUNBOOKS_FOLDER = re.compile(r"\.?(?:runbooks|playbooks|sops|tsg)", re.IGNORECASE)
_TABLES_OF_CONTENTS = ("summary", "_sidebar")
_LINKED_NAME = re.compile(r"\]\(<?(?:[^()\s]*/)?([^()\s/#>]+)")


class PageCount(NamedTuple):
    # A folder, or one page.
    place: str
    pages: int


class Survey:
    def __init__(self, inventory: Inventory, sites: list[Site]) -> None:
        files = [path for path in inventory.files if not has_hidden_part(path) or _lies_in_runbooks_folder(path)]
        every_page = manual_pages(files)
        # Beside its pages, a site may keep versions, translations, templates and built output.
        extras = {folder for site in sites for folder in site.copies}
        self.site_extras = outermost(extras & by_folder(every_page).keys())
        self.old_copies = _old_copies(outside(self.site_extras, every_page))
        files = outside(self.site_extras + self.old_copies, files)
        self.every_markdown_file = list(filter(is_markdown, files))
        # These could be part of a manual, and are in any format.
        self.pages = manual_pages(files)
        self._pages_in = by_folder(self.pages)
        self._code_in = by_folder(filter(is_code, files))
        self.sites = self._manuals_among({site.folder for site in sites} | self._folders_with_contents(inventory))

    def pages_in(self, folder: str) -> list[str]:
        return self._pages_in.get(folder, [])

    def markdown_in(self, folder: str) -> list[str]:
        return list(filter(is_markdown, self.pages_in(folder)))

    def candidates(self) -> list[str]:
        """A user may want these pages. In a `runbooks` folder, a README beside scripts may well be one."""
        beside_scripts = filter(_lies_in_runbooks_folder, self.every_markdown_file)
        return sorted({*self.markdown_in(""), *beside_scripts})

    def is_mostly_pages(self, folder: str) -> bool:
        return len(self.pages_in(folder)) >= max(1, len(self._code_in.get(folder, [])))

    def site_around(self, path: str) -> str | None:
        return place_holding(path, self.sites)

    def counted_by_place(self, pages: Iterable[str]) -> list[PageCount]:
        """The largest place comes first."""
        groups = defaultdict(list)
        for page in pages:
            groups[self._group_of(page)].append(page)
        counts = []
        for inside in groups.values():
            counts.append(PageCount(inside[0] if len(inside) == 1 else common_folder(inside), len(inside)))
        return sorted(counts, key=lambda count: (-count.pages, count.place))

    def _group_of(self, page: str) -> str:
        """It is the page's site, else a folder such as docs/alert-runbooks, else its top folder."""
        site = self.site_around(page)
        if site is not None:
            return site
        likely = (folder for folder in folders_of(page) if "runbook" in folder.lower())
        return next(likely, posixpath.dirname(page).partition("/")[0])

    def _manuals_among(self, site_folders: set[str]) -> set[str]:
        """A site with no page of its own is no manual, and a site inside another one is a chapter of that."""
        with_pages = site_folders & {place_holding(page, site_folders) for page in self.pages}
        # A site at the root lies around everything, which does not make the others its chapters.
        return set(outermost(with_pages - {""})) | (with_pages & {""})

    def _folders_with_contents(self, inventory: Inventory) -> set[str]:
        """A table of contents that links to most pages of its folder marks a site, whatever program builds it."""
        folders = set()
        for path in self.pages:
            if name_of(path).lower() not in _TABLES_OF_CONTENTS:
                continue
            folder = posixpath.dirname(path)
            names = set(map(name_of, _LINKED_NAME.findall(inventory.text(path))))
            listed = [page for page in self.pages_in(folder) if name_of(page) in names]
            if 2 * len(listed) > len(self.pages_in(folder)):
                folders.add(folder)
        return folders


def is_named_for_runbooks(folder: str) -> bool:
    return _RUNBOOKS_FOLDER.fullmatch(posixpath.basename(folder)) is not None


def _lies_in_runbooks_folder(path: str) -> bool:
    return any(map(is_named_for_runbooks, folders_of(path)))


def _old_copies(pages: list[str]) -> list[str]:
    copies = list(filter(has_old_name, by_folder(pages)))
    for version in old_versions(outside(copies, pages)):
        # runbooks/postgres/v15 is for a server that may still run.
        if not _lies_in_runbooks_folder(version):
            copies.append(version)
    return outermost(copies)

"""Choosing the folders and single pages that hold a repository's runbooks.

A page too many costs little, while a runbook left out makes "there is no runbook" false. So whole folders are taken.
"""

import os
import posixpath
import re
from collections import defaultdict
from dataclasses import dataclass, field

from runbook_gateway.documents.alerts.rules import AlertRule
from runbook_gateway.ids import is_index, page_name
from runbook_gateway.onboarding.inventory import Inventory, is_aside
from runbook_gateway.onboarding.places import (
    Place,
    by_child,
    by_top_folder,
    common_folder,
    largest_first,
    lies_in_any,
    outermost,
)
from runbook_gateway.onboarding.signs import RUNBOOK_WORD, TROUBLE_WORD, Sign, SignReader, is_boilerplate, is_template
from runbook_gateway.onboarding.sites import Site
from runbook_gateway.sources.ignoring import folders_above
from runbook_gateway.sources.trees import has_hidden_part, lies_in

# A folder is one of runbooks if this share of its pages show a sign.
_MIN_SHARE = 1 / 3
_DOCS_FOLDER = re.compile(r"docs?|documentation|wiki|handbook", re.IGNORECASE)
_OPERATIONS_FOLDER = re.compile(r"ops|operations|sre|procedures|alerts", re.IGNORECASE)
_PICTURE = re.compile(r"\.(png|jpe?g|gif|svg|webp|pdf)\Z", re.IGNORECASE)
_WIKI_PAGES = {"Home.md", "home.md", "_Sidebar.md", "_sidebar.md"}


@dataclass
class Choice:
    chosen: list[Place] = field(default_factory=list)
    # Other places with pages, the largest first.
    passed_over: list[Place] = field(default_factory=list)


def choose_places(inventory: Inventory, rules: list[AlertRule], sites: list[Site]) -> Choice:
    every_page = [path for path in inventory.pages if not is_template(path)]
    usual_pages = [path for path in every_page if not is_aside(path) and "templates" not in path.split("/")]
    chosen = _Chooser(inventory, usual_pages, rules, sites).choose()
    if not chosen:
        chosen = _named_folders(inventory, [path for path in every_page if is_aside(path)])
    rest = [path for path in every_page if _is_content(path) and not lies_in_any(chosen, path)]
    return Choice(chosen, by_top_folder(rest))


class _Chooser:
    def __init__(self, inventory: Inventory, pages: list[str], rules: list[AlertRule], sites: list[Site]) -> None:
        self._inventory = inventory
        self._sites = sites
        self._named = _named_folders(inventory, pages)
        self._pages = [path for path in pages if not has_hidden_part(path) and not lies_in_any(self._named, path)]
        reader = SignReader(rules, pages)
        self._signs = {path: reader.sign_of(path, inventory.text(path)) for path in self._pages}

    def choose(self) -> list[Place]:
        # An index or a README with no sign says nothing about its folder.
        telling = [path for path in self._pages if self._signs[path] or _is_content(path)]
        found = self._places_in("", telling)
        # A lone page with the right headings is often just an example.
        convincing = [place for place in found if place.sign == Sign.SURE or place.pages > 1]
        if self._named:
            return outermost(self._named + convincing)
        if self._is_all_runbooks():
            return outermost(self._whole_manual(telling) + convincing)
        if not convincing:
            return self._whole_manual(telling) or largest_first(found)
        if any(place.sign == Sign.SURE for place in convincing):
            return outermost([self._with_neighbours(place) for place in convincing])
        # With no sure sign anywhere, a manual's likely pages do not show that its others are useless.
        return outermost([self._manual_around(place) or place for place in convincing])

    def _places_in(self, folder: str, pages: list[str]) -> list[Place]:
        """The outermost folders in which enough pages show a sign, and single pages elsewhere."""
        with_sign = [path for path in pages if self._signs[path]]
        if not with_sign:
            return []
        if self._is_folder_of_runbooks(folder, pages, with_sign):
            sign = max(self._signs[path] for path in with_sign)
            return [self._place(common_folder(pages), sign)]

        places = []
        for child, inside in by_child(folder, pages).items():
            if not self._is_page(child):
                places += self._places_in(child, inside)
            elif self._signs[child]:
                places.append(Place(child, 1, self._signs[child]))
        return places

    def _is_folder_of_runbooks(self, folder: str, pages: list[str], with_sign: list[str]) -> bool:
        if len(with_sign) < _MIN_SHARE * len(pages) or all(map(_is_the_runbook, with_sign)):
            return False
        if folder:
            return True
        # The root holds everything else too, so it takes more: no one folder may do instead.
        children = by_child("", with_sign)
        is_spread = len(children) > 1 or any(map(_is_content, filter(self._is_page, children)))
        return is_spread and self._is_mostly_pages()

    def _is_page(self, path: str) -> bool:
        return path in self._signs

    def _place(self, folder: str, sign: Sign = Sign.NONE) -> Place:
        return Place(folder, sum(lies_in(folder, path) for path in self._pages), sign)

    def _with_neighbours(self, place: Place) -> Place:
        """Where runbooks stand among other pages, some of those will be runbooks that no alert leads to."""
        if _is_the_runbook(place.path):
            return place
        folders = [folder for folder in _folders_of(place.path) if folder]
        if not self._is_page(place.path):
            folders.append(place.path)
        for folder in reversed(folders):
            name = posixpath.basename(folder)
            if _OPERATIONS_FOLDER.fullmatch(name) or TROUBLE_WORD.search(name):
                return self._place(folder)
        manual = self._manual_around(place)
        if manual:
            return manual
        for folder in folders:
            if self._is_mostly_pages(folder):
                return self._widened(place, folder)
        return place

    def _manual_around(self, place: Place) -> Place | None:
        folders = [site.folder for site in self._sites]
        folders += filter(_is_docs_folder, _folders_of(place.path))
        for folder in folders:
            if lies_in(folder, place.path):
                return self._widened(place, folder)
        return None

    def _widened(self, place: Place, folder: str) -> Place:
        """A folder further up that adds no page would only make every ID longer."""
        added = [path for path in self._pages if lies_in(folder, path) and not lies_in(place.path, path)]
        if self._is_page(place.path) or any(map(_is_content, added)):
            return self._place(folder)
        return place

    def _whole_manual(self, pages: list[str]) -> list[Place]:
        """Where no page stands out: the only manual, if there is just one."""
        if self._is_wiki():
            return [self._place("")]
        folders = [place for place in by_top_folder(pages) if not self._is_page(place.path)]
        sites = [self._place(folder) for folder in dict.fromkeys(site.folder for site in self._sites)]
        sites = [site for site in sites if site.pages]
        operations = [place for place in folders if _OPERATIONS_FOLDER.fullmatch(_top_folder(place))]
        docs = [place for place in folders if _is_docs_folder(_top_folder(place))]
        for likeliest in (operations, sites, docs):
            # In a repository of runbooks, a small folder of one of these names is only a part.
            if len(likeliest) == 1 and (_has_most(likeliest[0], pages) or not self._is_all_runbooks()):
                return likeliest
        if len(folders) == 1 and _has_most(folders[0], pages):
            return folders
        is_flat = not folders and any(map(_is_content, pages)) and self._is_mostly_pages()
        if is_flat or self._is_all_runbooks():
            return [self._place("")]
        return []

    def _is_all_runbooks(self) -> bool:
        """A repository that is called `runbooks`, or a wiki."""
        is_named = _is_named_for_runbooks(os.path.basename(self._inventory.root))
        return (is_named and any(map(_is_content, self._pages))) or self._is_wiki()

    def _is_wiki(self) -> bool:
        root = self._inventory.root
        has_wiki_files = not _WIKI_PAGES.isdisjoint(self._pages) or os.path.exists(os.path.join(root, ".order"))
        return bool(self._pages) and (root.endswith(".wiki") or has_wiki_files)

    def _is_mostly_pages(self, folder: str = "") -> bool:
        inside = [path for path in self._inventory.files if lies_in(folder, path)]
        files = [path for path in inside if not _PICTURE.search(path) and not has_hidden_part(path)]
        return 2 * self._place(folder).pages >= len(files)


def _named_folders(inventory: Inventory, pages: list[str]) -> list[Place]:
    """The outermost folders that are called runbooks, or the like."""
    by_folder = defaultdict(list)
    for path in pages:
        for folder in _folders_of(path):
            if _is_named_for_runbooks(posixpath.basename(folder)):
                by_folder[folder].append(path)
                break
    places = []
    for folder, inside in by_folder.items():
        if not _holds_ansible_playbooks(inventory, folder, inside):
            places.append(Place(folder, len(inside), Sign.SURE))
    return places


def _is_named_for_runbooks(name: str) -> bool:
    # alert-runbooks is; runbook-operator is a program.
    return any(word.end() == len(name) for word in RUNBOOK_WORD.finditer(name))


def _holds_ansible_playbooks(inventory: Inventory, folder: str, pages: list[str]) -> bool:
    if any(map(_is_content, pages)):
        return False
    return any(lies_in(folder, path) and path.endswith((".yml", ".yaml")) for path in inventory.files)


def _is_the_runbook(path: str) -> bool:
    """Such as services/db/RUNBOOK.md, whose name says that its neighbours are something else."""
    return RUNBOOK_WORD.fullmatch(posixpath.basename(page_name(path))) is not None


def _has_most(place: Place, pages: list[str]) -> bool:
    return 2 * place.pages > len(pages)


def _top_folder(place: Place) -> str:
    return place.path.partition("/")[0]


def _folders_of(path: str) -> list[str]:
    """Outermost first."""
    return [folder.removesuffix("/") for folder in folders_above(path)]


def _is_content(path: str) -> bool:
    return not is_index(path) and not is_boilerplate(path) and not has_hidden_part(path)


def _is_docs_folder(folder: str) -> bool:
    return _DOCS_FOLDER.fullmatch(posixpath.basename(folder)) is not None

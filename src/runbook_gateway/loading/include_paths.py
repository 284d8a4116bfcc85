"""Asking a directive's generator where its file may lie."""

import posixpath
import unicodedata
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from runbook_gateway.catalog.tree_files import TreeFiles
from runbook_gateway.generators.marks import Directive
from runbook_gateway.generators.site import Locations, Origin, Site
from runbook_gateway.generators.table import BY_NAME
from runbook_gateway.globs import path_matches
from runbook_gateway.ids import nfc
from runbook_gateway.paths import folders_up_from, joined, lies_in
from runbook_gateway.sources.trees import Tree


class Readings(NamedTuple):
    """What a directive may mean, likeliest first. Each is one path, or all the paths that a glob matches."""

    paths: list[list[str]]
    # Where it looks first, even if nothing is there.
    likeliest: str
    # Whether the order is only our guess.
    is_guess: bool


class IncludePaths:
    def __init__(self, tree: Tree, site: Site) -> None:
        self._tree = tree
        self._files = TreeFiles(tree)
        self._site = site
        self._configured: dict[tuple[type[Site], str], Site | None] = {}

    def readings(self, directive: Directive, origin: Origin) -> Readings | None:
        """Gives None if the directive turns out to include nothing."""
        if directive.generator is None:
            folders = [origin.folder, self._site.folder, *folders_up_from(origin.page_folder)]
            paths = [joined(folder, directive.path.lstrip("@~")) for folder in folders]
            return Readings([[path] for path in dict.fromkeys(paths)], paths[0], is_guess=False)
        sites = self._sites(BY_NAME[directive.generator], origin.page_folder)
        answers = [site.locations(directive, origin, self._files) for site in sites]
        if answers[0] is None:
            return None
        found = [paths for locations in answers if locations for paths in self._paths_at(locations)]
        return Readings(found, answers[0].paths[0], answers[0].is_guess or sites[0].is_guess)

    def _sites(self, generator: type[Site], folder: str) -> list[Site]:
        """If the source's site is not known, or its root is not, any folder above the page may be that root."""
        if type(self._site) is generator and self._site.is_placed:
            return [self._site]
        roots = list(folders_up_from(folder))
        nearest = next(filter(None, (self._configured_at(generator, root) for root in roots)), None)
        if nearest and nearest.governs(folder):
            return [nearest]
        guesses = [replace(generator(root, root), is_guess=True) for root in reversed(roots)]
        return [nearest, *guesses] if nearest else guesses

    def _configured_at(self, generator: type[Site], root: str) -> Site | None:
        if (generator, root) not in self._configured:
            self._configured[generator, root] = generator.at(self._files, root)
        return self._configured[generator, root]

    def _paths_at(self, locations: Locations) -> Iterator[list[str]]:
        for path in locations.paths:
            if locations.is_glob:
                yield [match for match in self._matches(path) if not _fits(match, locations.excluded)]
                continue
            yield [path]
            if not path.isascii():
                # A Mac writes accents in a file's name in another form than editors do in its text.
                yield from ([nfc(path)], [unicodedata.normalize("NFD", path)])

    def _matches(self, glob: str) -> list[str]:
        folder = glob
        while any(sign in folder for sign in "*?["):
            folder = posixpath.dirname(folder)
        if not lies_in("", folder) or not self._tree.exists(folder):
            return []
        try:
            paths = [file.path for file in self._tree.files(folder, lambda path: _fits(path, glob))]
        except OSError:
            return []
        # Asking for a folder makes the tree notice when a file is added to it.
        for holder in {folder, *map(posixpath.dirname, paths)}:
            self._tree.file(holder)
        return paths


def _fits(path: str, glob: str) -> bool:
    # In Git's dialect, a pattern that matches a folder would match all that lies under it.
    is_deep_enough = "**" in glob or path.count("/") == glob.count("/")
    try:
        return bool(glob) and is_deep_enough and path_matches(path, [f"/{glob}"])
    except ValueError:
        return False

"""Which services a file belongs to, so that an include or an attachment is hidden with them."""

import posixpath
from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from functools import cached_property

from runbook_gateway.catalog.includes import Candidate, Include
from runbook_gateway.catalog.state import Entry, SourceState
from runbook_gateway.globs import path_matches
from runbook_gateway.ids import id_for, nfc, service_id
from runbook_gateway.paths import lies_in, relative_to

# Someone who can read any one of these services can read the file.
Owners = frozenset[str]
_NOBODY: Owners = frozenset()


def _tree_key(source: SourceState) -> Hashable:
    """Equal for sources that are folders of one repository."""
    return source.checkout.repository if source.checkout else source


def _named_by(holder: SourceState, inside: str) -> str:
    """Gives `payments` for payments.sh and for payments/rotate.sh, which go with payments.md."""
    return id_for(posixpath.splitext(inside)[0], None, holder.settings.prefix).service


class FileOwners:
    def __init__(self, sources: Sequence[SourceState], entries: Sequence[Entry]) -> None:
        self._sources = sources
        self._entries = entries

    @cached_property
    def _services(self) -> dict[tuple[Hashable, str], set[str]]:
        """For each page its service, and for each folder those of all the pages under it."""
        services = defaultdict(set)
        for entry in self._entries:
            if entry.is_unsupported:
                continue
            tree = _tree_key(entry.source)
            path = entry.path
            services[tree, nfc(entry.git_path)].add(entry.id.service)
            services[tree, path].add(entry.id.service)
            while path:
                path = posixpath.dirname(path)
                if entry.id.service in services[tree, path]:
                    break
                services[tree, path].add(entry.id.service)
        return dict(services)

    def of_include(self, source: SourceState, include: Include) -> list[Owners]:
        service = include.document.meta.service if include.document else None
        return self.of_candidate(source, Candidate(include.path, include.real, service, is_closed=False))

    def of_candidate(self, source: SourceState, file: Candidate) -> list[Owners]:
        if file.is_closed:
            return self._of_closed(source, file)
        owners = self.of(source, file.path, file.real)
        if file.service and not owners:
            return [frozenset([source.settings.prefix + service_id(file.service)])]
        return owners

    def of(self, source: SourceState, *paths: str) -> list[Owners]:
        """A caller must satisfy each of these. With none, it is for everyone who can read a page that uses it."""
        conditions: list[Owners] = []
        for path in set(map(nfc, paths)):
            is_outside = not lies_in(nfc(source.folder), path)
            if is_outside and source.scope and source.scope.excludes(path):
                conditions.append(_NOBODY)
            for holder, inside in self._holders(source, path):
                if not path_matches(inside, holder.settings.exclude):
                    owners = self._in_source(holder, path, inside, is_own=holder.settings is source.settings)
                    if owners is not None:
                        conditions.append(owners)
                elif not self._lies_deeper(holder, path):
                    conditions.append(_NOBODY)
        return conditions

    def _of_closed(self, source: SourceState, file: Candidate) -> list[Owners]:
        """Says who may learn that a file exists which is never served.

        It may be all that is left of a service, so where no runbook lies near it, its path names its service.
        """
        conditions = []
        for path in {nfc(file.path), nfc(file.real)}:
            for holder, inside in self._holders(source, path):
                conditions.append(self._of_nearest_folder(holder, path) or frozenset([_named_by(holder, inside)]))
        return conditions

    def _holders(self, source: SourceState, path: str) -> Iterator[tuple[SourceState, str]]:
        """Gives each source whose folder holds the file, with the file's path from that folder."""
        tree = _tree_key(source)
        for holder in self._sources:
            inside = relative_to(nfc(holder.folder), path)
            is_own = holder.settings is source.settings
            is_beside_only_file = holder.only_file is not None and holder.only_file != path
            if inside is not None and _tree_key(holder) == tree and (is_own or not is_beside_only_file):
                yield holder, inside

    def _in_source(self, holder: SourceState, path: str, inside: str, is_own: bool) -> Owners | None:
        nearest = self._of_nearest_folder(holder, path)
        if nearest:
            return nearest
        everything = self._services.get((_tree_key(holder), nfc(holder.folder)), set())
        by_name = _named_by(holder, inside)
        if by_name in everything:
            return frozenset([by_name])
        return None if is_own else frozenset(everything)

    def _of_nearest_folder(self, holder: SourceState, path: str) -> Owners | None:
        """Looks from the file itself upwards, and stops short of the source's own folder."""
        tree = _tree_key(holder)
        folder = nfc(holder.folder)
        place = path
        while place != folder:
            if (tree, place) in self._services:
                return frozenset(self._services[tree, place])
            place = posixpath.dirname(place)
        return None

    def _lies_deeper(self, holder: SourceState, path: str) -> bool:
        """Whether `path` is in a source inside `holder`. What one source leaves out may be another's whole folder."""
        others = (other for other in self._sources if _tree_key(other) == _tree_key(holder))
        return any(len(other.folder) > len(holder.folder) and relative_to(other.folder, path) for other in others)

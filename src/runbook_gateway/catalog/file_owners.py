"""Which services a file belongs to, so that an include or an attachment is hidden with them."""

import posixpath
from collections import defaultdict
from collections.abc import Hashable, Sequence
from functools import cached_property

from runbook_gateway.catalog.includes import Include
from runbook_gateway.catalog.state import Entry, SourceState
from runbook_gateway.globs import path_matches
from runbook_gateway.ids import id_for, nfc, service_id
from runbook_gateway.sources.trees import relative_to

# Someone who can read any one of these services can read the file.
Owners = frozenset[str]


def _tree_key(source: SourceState) -> Hashable:
    """Equal for sources that are folders of one repository."""
    return source.checkout.repository if source.checkout else source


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
        owners = self.of(source, include.path, include.real)
        declared = include.document.meta.service if include.document else None
        if declared and not owners:
            return [frozenset([source.settings.prefix + service_id(declared)])]
        return owners

    def of(self, source: SourceState, *paths: str) -> list[Owners]:
        """A caller must satisfy each of these. With none, it is for everyone who can read a page that uses it."""
        tree = _tree_key(source)
        conditions = []
        for holder in self._sources:
            if _tree_key(holder) != tree:
                continue
            for path in set(map(nfc, paths)):
                owners = self._in_source(holder, path, is_own=holder.settings is source.settings)
                if owners is not None:
                    conditions.append(owners)
        return conditions

    def _in_source(self, holder: SourceState, path: str, is_own: bool) -> Owners | None:
        folder = nfc(holder.folder)
        inside = relative_to(folder, path)
        if inside is None or (holder.only_file and holder.only_file != path and not is_own):
            return None
        if path_matches(inside, holder.settings.exclude):
            # What one source leaves out may be another's whole folder.
            return None if self._lies_deeper(holder, path) else frozenset()
        tree = _tree_key(holder)
        place = path
        while place != folder:
            if (tree, place) in self._services:
                return frozenset(self._services[tree, place])
            place = posixpath.dirname(place)
        everything = self._services.get((tree, folder), set())
        # payments.sh and payments/rotate.sh go with payments.md.
        by_name = id_for(posixpath.splitext(inside)[0], None, holder.settings.prefix).service
        if by_name in everything:
            return frozenset([by_name])
        return None if is_own else frozenset(everything)

    def _lies_deeper(self, holder: SourceState, path: str) -> bool:
        """Whether `path` is in a source that lies inside `holder`."""
        others = (other for other in self._sources if _tree_key(other) == _tree_key(holder))
        return any(len(other.folder) > len(holder.folder) and relative_to(other.folder, path) for other in others)

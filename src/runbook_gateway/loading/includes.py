"""Resolving and reading the files that pages include."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from runbook_gateway.catalog.file_scope import FileScope
from runbook_gateway.catalog.includes import Include, is_markdown_include
from runbook_gateway.documents.dialects import dialect_of
from runbook_gateway.documents.directives import Directive, find_directives, part_of
from runbook_gateway.documents.document import MAX_BYTES, Document, parse_document, parse_text_file, unreadable
from runbook_gateway.ids import nfc
from runbook_gateway.loading.include_paths import IncludePaths
from runbook_gateway.loading.stamp_cache import StampCache
from runbook_gateway.sources.trees import File, lies_in

# For one page, counting what its includes include.
MAX_INCLUDES = 500
MAX_DEPTH = 10
_TOO_MUCH = f"takes the page past its limit of {MAX_INCLUDES} includes, or 2 MiB of them"


class Holder(NamedTuple):
    """A text that may include files."""

    path: str
    directives: tuple[Directive, ...]


class _Parsed(NamedTuple):
    document: Document
    directives: tuple[Directive, ...]


@dataclass
class _Allowance:
    count: int = MAX_INCLUDES
    characters: int = MAX_BYTES


def _parse(file: File, data: bytes) -> _Parsed:
    is_markdown = is_markdown_include(file.path)
    document = parse_document(data, dialect_of(file.path)) if is_markdown else parse_text_file(data)
    return _Parsed(document, find_directives(document.body, is_markdown))


def _refuse(file: File, error: OSError) -> _Parsed:
    if error.errno and not isinstance(error, PermissionError):
        raise error
    return _Parsed(unreadable(str(error.strerror).lower()), ())


class IncludeReader:
    """Keeps what it has parsed from one load to the next."""

    def __init__(self) -> None:
        self._cache = StampCache(MAX_BYTES + 1, _parse, _refuse)

    def read(self, scope: FileScope, pages: Sequence[Holder]) -> list[tuple[Include, ...]]:
        """Each page's includes. Raises OSError and GitError."""
        self._cache.next_round()
        load = _Load(scope, self._cache)
        load.fetch(pages)
        return [load.includes_of(page, (page.path,), _Allowance()) for page in pages]


class _Load:
    def __init__(self, scope: FileScope, cache: StampCache[_Parsed]) -> None:
        self._scope = scope
        self._cache = cache
        self._paths = IncludePaths(scope.tree)
        # By candidate path: its file, the reason why it is not served, or None if it is not there.
        self._found: dict[str, File | str | None] = {}
        self._resolved: dict[tuple[str, Directive], File | str | None] = {}
        self._parsed: dict[File, _Parsed] = {}

    def fetch(self, holders: Sequence[Holder]) -> None:
        """Read a whole level of includes at once, since each read from a commit starts a process."""
        for _ in range(MAX_DEPTH):
            wanted: dict[File, None] = {}
            for holder in holders:
                for directive in holder.directives[:MAX_INCLUDES]:
                    file = self._resolve(holder.path, directive)
                    if isinstance(file, File) and file not in self._parsed:
                        wanted[file] = None
            files = list(wanted)
            self._parsed.update(zip(files, self._cache.load(self._scope.tree, files), strict=True))
            holders = [Holder(file.path, self._parsed[file].directives) for file in files]

    def _resolve(self, holder: str, directive: Directive) -> File | str | None:
        if "://" in directive.path:
            return "is on another site, and the gateway fetches nothing"
        if (holder, directive) not in self._resolved:
            self._resolved[holder, directive] = self._first_found(self._paths.candidates(directive, holder))
        return self._resolved[holder, directive]

    def _first_found(self, candidates: Iterator[str]) -> File | str | None:
        likeliest = next(candidates)
        for path in itertools.chain([likeliest], candidates):
            if path not in self._found:
                self._found[path] = self._look_at(path) if lies_in("", path) else None
            if self._found[path]:
                return self._found[path]
        return None if lies_in("", likeliest) else self._scope.why_closed(likeliest)

    def _look_at(self, path: str) -> File | str | None:
        file = self._scope.tree.file(path)
        if file is None:
            return None
        for name in dict.fromkeys([file.path, file.real]):
            reason = self._scope.why_closed(name)
            if reason:
                return reason
        return file

    def includes_of(self, holder: Holder, chain: tuple[str, ...], allowance: _Allowance) -> tuple[Include, ...]:
        """`chain` is the page, and the includes that led from it to `holder`."""
        includes = []
        for directive in holder.directives:
            if allowance.count <= 0 or allowance.characters < 0:
                includes.append(Include(directive, problem=_TOO_MUCH, is_broken=True))
                break
            allowance.count -= 1
            found = self._resolve(holder.path, directive)
            if isinstance(found, File):
                includes.append(self._include(directive, found, chain, allowance))
            elif directive.is_certain:
                includes.append(Include(directive, problem=found) if found else Include.missing(directive))
        return tuple(includes)

    def _include(self, directive: Directive, file: File, chain: tuple[str, ...], allowance: _Allowance) -> Include:
        document = self._parsed[file].document if file in self._parsed else None

        def refused(problem: str, is_broken: bool = True) -> Include:
            # With its path, so that a hidden file's troubles are hidden too.
            return Include(directive, nfc(file.path), file.real, document, problem=problem, is_broken=is_broken)

        # A page may take a part of itself.
        if file.real in chain and not directive.part:
            return refused("includes itself, directly or through another file")
        if document is None or len(chain) > MAX_DEPTH:
            return refused(f"is nested more than {MAX_DEPTH} includes deep")
        if document.fault and document.fault.kind != "no-body":
            return refused(f"cannot be served. {document.fault.message.removesuffix('.')}")
        if document.meta.status == "retired":
            return refused("is retired", is_broken=False)
        text = part_of(document.body, document.first_line, directive)
        if text is None:
            return refused("has no such part")
        allowance.characters -= len(text)
        if allowance.characters < 0:
            return refused(_TOO_MUCH)
        directives = self._parsed[file].directives
        if directives and text is not document.body:
            directives = find_directives(text, is_markdown_include(file.path))
        nested = self.includes_of(Holder(file.path, directives), (*chain, file.real), allowance)
        return Include(directive, nfc(file.path), file.real, document, text, nested)

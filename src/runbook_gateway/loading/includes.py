"""Resolving and reading the files that pages include."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from runbook_gateway.catalog.file_scope import ClosedFile, FileScope
from runbook_gateway.catalog.includes import Candidate, Holder, Include, IncludeResolver, IsThere, is_markdown_include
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


class _Parsed(NamedTuple):
    document: Document
    directives: tuple[Directive, ...]


@dataclass
class _Page:
    """The page whose includes are being worked out: who reads it, and how much more it may take in."""

    is_there: IsThere
    count: int = MAX_INCLUDES
    characters: int = MAX_BYTES


def every_file(candidate: Candidate) -> bool:
    return True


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

    def read(self, scope: FileScope, pages: Sequence[Holder]) -> IncludeResolver:
        """Reads every file that the pages could mean, and gives a resolver for them. Raises OSError and GitError."""
        self._cache.next_round()
        load = _Load(scope, self._cache)
        load.fetch(pages)
        return load.resolve


class _Load:
    def __init__(self, scope: FileScope, cache: StampCache[_Parsed]) -> None:
        self._scope = scope
        self._cache = cache
        self._paths = IncludePaths(scope.tree)
        self._by_path: dict[str, File | ClosedFile | None] = {}
        self._by_directive: dict[tuple[str, Directive], list[File | ClosedFile]] = {}
        self._parsed: dict[File, _Parsed] = {}

    def fetch(self, holders: Sequence[Holder]) -> None:
        """Read a whole level of includes at once, since each read from a commit starts a process."""
        for _ in range(MAX_DEPTH):
            wanted: dict[File, None] = {}
            for holder in holders:
                for directive in holder.directives[:MAX_INCLUDES]:
                    for file in self._files_for(holder.path, directive):
                        if isinstance(file, File) and file not in self._parsed:
                            wanted[file] = None
            files = list(wanted)
            self._parsed.update(zip(files, self._cache.load(self._scope.tree, files), strict=True))
            holders = [Holder(file.path, self._parsed[file].directives) for file in files]

    def resolve(self, page: Holder, is_there: IsThere) -> tuple[Include, ...]:
        return self._includes_of(page, (page.path,), _Page(is_there))

    def _files_for(self, holder: str, directive: Directive) -> list[File | ClosedFile]:
        """Gives all that fit, likeliest first, since the first may be hidden from a caller who then gets the next."""
        if "://" in directive.path:
            return []
        if (holder, directive) not in self._by_directive:
            found = map(self._file_at, dict.fromkeys(self._paths.candidates(directive, holder)))
            self._by_directive[holder, directive] = [file for file in found if file]
        return self._by_directive[holder, directive]

    def _file_at(self, path: str) -> File | ClosedFile | None:
        if path not in self._by_path:
            self._by_path[path] = self._scope.includable(path)
        return self._by_path[path]

    def _as_candidate(self, file: File | ClosedFile) -> Candidate:
        if isinstance(file, ClosedFile):
            return Candidate(nfc(file.path), file.real, service=None, is_closed=True)
        service = self._parsed[file].document.meta.service if file in self._parsed else None
        return Candidate(nfc(file.path), file.real, service, is_closed=False)

    def _includes_of(self, holder: Holder, chain: tuple[str, ...], page: _Page) -> tuple[Include, ...]:
        """`chain` is the page, and the includes that led from it to `holder`."""
        includes = []
        for directive in holder.directives:
            if page.count <= 0 or page.characters < 0:
                includes.append(Include(directive, problem=_TOO_MUCH, is_broken=True))
                break
            page.count -= 1
            # This is the only place where a file is chosen, so one that is not there leaves no trace in the result.
            files = [
                file for file in self._files_for(holder.path, directive) if page.is_there(self._as_candidate(file))
            ]
            if files and isinstance(files[0], File):
                includes.append(self._include(directive, files[0], chain, page))
            elif files and directive.is_certain:
                assert isinstance(files[0], ClosedFile)
                includes.append(Include(directive, problem=files[0].reason))
            elif directive.is_certain:
                includes.append(self._not_found(holder.path, directive))
        return tuple(includes)

    def _not_found(self, holder: str, directive: Directive) -> Include:
        if "://" in directive.path:
            return Include(directive, problem="is on another site, and the gateway fetches nothing")
        likeliest = next(self._paths.candidates(directive, holder))
        if not lies_in("", likeliest):
            return Include(directive, problem="lies outside the repository")
        return Include(directive, problem="is missing", is_broken=True)

    def _include(self, directive: Directive, file: File, chain: tuple[str, ...], page: _Page) -> Include:
        document = self._parsed[file].document if file in self._parsed else None

        def refused(problem: str, is_broken: bool = True) -> Include:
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
        page.characters -= len(text)
        if page.characters < 0:
            return refused(_TOO_MUCH)
        directives = self._parsed[file].directives
        if directives and text is not document.body:
            directives = find_directives(text, is_markdown_include(file.path))
        nested = self._includes_of(Holder(file.path, directives), (*chain, file.real), page)
        return Include(directive, nfc(file.path), file.real, document, text, nested)

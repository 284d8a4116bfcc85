"""Resolving and reading the files that pages include."""

import itertools
import posixpath
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

from runbook_gateway.catalog.file_scope import ClosedFile, FileScope
from runbook_gateway.catalog.includes import Candidate, Holder, Include, IncludeResolver, IsThere, is_markdown_include
from runbook_gateway.documents.directives import Directive, find_directives
from runbook_gateway.documents.document import MAX_BYTES, Document, parse_page, parse_text_file, unreadable
from runbook_gateway.generators.site import Origin, Site
from runbook_gateway.generators.table import BY_NAME
from runbook_gateway.generators.unknown import UNKNOWN
from runbook_gateway.ids import nfc
from runbook_gateway.loading.include_paths import IncludePaths
from runbook_gateway.loading.stamp_cache import StampCache
from runbook_gateway.paths import joined, lies_in
from runbook_gateway.sources.trees import File
from runbook_gateway.text import shorten

# For one page, counting what its includes include.
MAX_INCLUDES = 500
MAX_DEPTH = 10
# A tag that only may be an include counts towards that limit once its file is found, and towards this one always.
_MAX_DIRECTIVES = 5000
_UNKNOWN_TAG = "is named in a tag that the gateway does not know, so it is not served"
_TOO_MUCH = f"takes the page past its limit of {MAX_INCLUDES} includes, or 2 MiB of them"


class _Parsed(NamedTuple):
    document: Document
    directives: tuple[Directive, ...]


class _Choices(NamedTuple):
    """The files that a directive may mean, likeliest first. A glob means several at once."""

    files: list[list[File | ClosedFile]]
    likeliest_path: str
    # If that order is only our guess: all of those files, and with no known generator one beside the directive.
    rivals: Sequence[File] = ()
    # True if Git would ignore a file at the likeliest path, as it does what a site's build writes.
    may_be_built: bool = False


@dataclass
class _Page:
    """The page whose includes are being worked out: who reads it, and how much more it may take in."""

    folder: str
    is_there: IsThere
    count: int = MAX_INCLUDES
    characters: int = MAX_BYTES


def every_file(candidate: Candidate) -> bool:
    return True


def _parse(site: Site, file: File, data: bytes) -> _Parsed:
    document = parse_page(data, file.path, site) if is_markdown_include(file.path) else parse_text_file(data, site)
    return _Parsed(document, find_directives(document))


def _refuse(file: File, error: OSError) -> _Parsed:
    if error.errno and not isinstance(error, PermissionError):
        raise error
    return _Parsed(unreadable(str(error.strerror).lower()), ())


class IncludeReader:
    """Keeps what it has parsed from one load to the next."""

    def __init__(self) -> None:
        self._site: Site = UNKNOWN
        self._cache = StampCache(MAX_BYTES + 1, partial(_parse, self._site), _refuse)

    def read(self, scope: FileScope, site: Site, pages: Sequence[Holder]) -> IncludeResolver:
        """Reads every file that the pages could mean, and gives a resolver for them. Raises OSError and GitError."""
        if site != self._site:
            self._site = site
            self._cache = StampCache(MAX_BYTES + 1, partial(_parse, site), _refuse)
        self._cache.next_round()
        load = _Load(scope, site, self._cache)
        load.fetch(pages)
        return load.resolve


class _Load:
    def __init__(self, scope: FileScope, site: Site, cache: StampCache[_Parsed]) -> None:
        self._scope = scope
        self._site = site
        self._cache = cache
        self._paths = IncludePaths(scope.tree, site)
        self._by_path: dict[str, File | ClosedFile | None] = {}
        self._by_directive: dict[tuple[Origin, Directive], _Choices | None] = {}
        self._parsed: dict[File, _Parsed] = {}

    def fetch(self, pages: Sequence[Holder]) -> None:
        """Read a whole level of includes at once, since each read from a commit starts a process."""
        # Each with the folder of its page, from which some generators start even inside an include.
        holders = [(page, posixpath.dirname(page.path)) for page in pages]
        seen: set[tuple[File, str]] = set()
        for _ in range(MAX_DEPTH):
            wanted = {(file, folder): None for holder, folder in holders for file in self._files_named(holder, folder)}
            files = list(dict.fromkeys(file for file, _ in wanted if file not in self._parsed))
            self._parsed.update(zip(files, self._cache.load(self._scope.tree, files), strict=True))
            new = [(file, folder) for file, folder in wanted if (file, folder) not in seen]
            seen.update(new)
            holders = [(Holder(file.path, self._parsed[file].directives), folder) for file, folder in new]

    def _files_named(self, holder: Holder, page_folder: str) -> Iterator[File]:
        all_choices = (self._choices(holder, page_folder, one) for one in holder.directives[:_MAX_DIRECTIVES])
        with_files = [choices for choices in all_choices if choices and choices.files]
        for choices in with_files[:MAX_INCLUDES]:
            for files in choices.files:
                yield from (file for file in files[:MAX_INCLUDES] if isinstance(file, File))
            yield from choices.rivals[:MAX_INCLUDES]

    def resolve(self, page: Holder, is_there: IsThere) -> tuple[Include, ...]:
        return self._includes_of(page, (page.path,), _Page(posixpath.dirname(page.path), is_there))

    def _choices(self, holder: Holder, page_folder: str, directive: Directive) -> _Choices | None:
        """Gives all that fit, since the first may be hidden from a caller who then gets the next."""
        origin = Origin(posixpath.dirname(holder.path), page_folder)
        key = origin, replace(directive, start=0, end=0)
        if key not in self._by_directive:
            self._by_directive[key] = self._look_for(directive, origin)
        return self._by_directive[key]

    def _look_for(self, directive: Directive, origin: Origin) -> _Choices | None:
        if "://" in directive.path:
            return _Choices([], directive.path)
        readings = self._paths.readings(directive, origin)
        if readings is None:
            return None
        found = ([file for file in map(self._file_at, paths) if file] for paths in readings.paths)
        files = [group for group in found if group]
        if not readings.is_guess:
            may_be_built = directive.is_certain and self._may_be_built(readings.likeliest)
            return _Choices(files, readings.likeliest, may_be_built=may_be_built)
        beside = None if self._site.is_known else self._file_at(joined(origin.folder, directive.path))
        rivals = [file for file in (*itertools.chain(*files), beside) if isinstance(file, File)]
        return _Choices(files, readings.likeliest, rivals)

    def _may_be_built(self, path: str) -> bool:
        rules = self._scope.ignore_rules
        return self._site.is_known and rules is not None and lies_in("", path) and rules.ignores(path)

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
        for directive in holder.directives[:_MAX_DIRECTIVES]:
            choices = self._choices(holder, page.folder, directive)
            for include in self._chosen(directive, choices, chain, page) if choices else ():
                includes.append(include)
                if include.problem == _TOO_MUCH:
                    return tuple(includes)
        includes += (Include(one, problem=_TOO_MUCH, is_broken=True) for one in holder.directives[_MAX_DIRECTIVES:][:1])
        return tuple(includes)

    def _chosen(
        self, directive: Directive, choices: _Choices, chain: tuple[str, ...], page: _Page
    ) -> Iterator[Include]:
        # This is the only place where a file is chosen, so one that is not there leaves no trace in the result.
        def visible(files: Iterable[File | ClosedFile]) -> list[File | ClosedFile]:
            return [file for file in files if page.is_there(self._as_candidate(file))]

        files = next(filter(None, map(visible, choices.files)), [])
        if directive.generator is None:
            yield from self._unknown(directive, files, chain)
            return
        if not directive.is_certain and not any(isinstance(file, File) for file in files):
            return
        chosen = {file.real for file in files}
        rivals = [nfc(file.path) for file in visible(choices.rivals) if file.real not in chosen]
        wanted: Sequence[File | ClosedFile | None] = [*files] or [None]
        for file in wanted:
            if page.count <= 0 or page.characters < 0:
                yield Include(directive, problem=_TOO_MUCH, is_broken=True)
                return
            page.count -= 1
            if file is None:
                yield _not_found(directive, choices)
            elif isinstance(file, ClosedFile):
                yield Include(directive, problem=file.reason)
            else:
                yield replace(self._include(directive, file, chain, page), rival="".join(rivals[:1]))

    def _unknown(
        self, directive: Directive, files: list[File | ClosedFile], chain: tuple[str, ...]
    ) -> Iterator[Include]:
        for file in files:
            document = self._parsed[file].document if isinstance(file, File) and file in self._parsed else None
            if document and not document.fault and file.real not in chain:
                yield Include(directive, nfc(file.path), file.real, document, problem=_UNKNOWN_TAG)

    def _include(self, directive: Directive, file: File, chain: tuple[str, ...], page: _Page) -> Include:
        document = self._parsed[file].document if file in self._parsed else None

        def refused(problem: str, is_broken: bool = True) -> Include:
            return Include(directive, nfc(file.path), file.real, document, problem=problem, is_broken=is_broken)

        # A page may take a part of itself.
        if file.real in chain and not directive.options:
            return refused("includes itself, directly or through another file")
        if document is None or len(chain) > MAX_DEPTH:
            return refused(f"is nested more than {MAX_DEPTH} includes deep")
        if document.fault and document.fault.kind != "no-body":
            return refused(f"cannot be served. {document.fault.message.removesuffix('.')}")
        if document.meta.status == "retired":
            return refused("is retired", is_broken=False)
        text = _part_of(document, directive)
        if text is None:
            return refused("has no such part")
        page.characters -= len(text)
        if page.characters < 0:
            return refused(_TOO_MUCH)
        directives = self._parsed[file].directives
        if directives and text is not document.body:
            directives = find_directives(replace(document, body=text))
        nested = self._includes_of(Holder(file.path, _followed(directives, directive, file)), (*chain, file.real), page)
        return Include(directive, nfc(file.path), file.real, document, text, nested)


def _not_found(directive: Directive, choices: _Choices) -> Include:
    if "://" in directive.path:
        return Include(directive, problem="is on another site, and the gateway fetches nothing")
    if not lies_in("", choices.likeliest_path):
        return Include(directive, problem="lies outside the repository")
    if choices.may_be_built:
        return Include(directive, problem="is missing. Git would ignore it, so the site's build may write it")
    where = "" if choices.likeliest_path == directive.path else f" at {shorten(choices.likeliest_path, 200)!r}"
    return Include(directive, problem=f"is missing{where}", is_broken=True)


def _part_of(document: Document, directive: Directive) -> str | None:
    if not directive.options or directive.generator is None:
        return document.body
    # Lines are counted from the top of the file, so blank ones stand for the front matter.
    text = "\n" * (document.first_line - 1) + document.body
    try:
        part = BY_NAME[directive.generator].part_of(text, directive)
    except ValueError:
        return None
    return document.body if part == text else part


def _followed(directives: tuple[Directive, ...], outer: Directive, file: File) -> tuple[Directive, ...]:
    """Gives those of an included file's own includes that its generator follows."""
    if is_markdown_include(file.path) and outer.language is None:
        return directives
    if not outer.nests_in_scripts:
        return ()
    alike = (inner for inner in directives if (inner.generator, inner.form) == (outer.generator, outer.form))
    return tuple(replace(inner, is_in_code=True) for inner in alike)

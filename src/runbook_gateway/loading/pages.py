"""From the files that were found to a source's pages, each with its ID and its document."""

import os
import posixpath
import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from typing import NamedTuple
from urllib.parse import unquote

from runbook_gateway.catalog.file_scope import FileScope
from runbook_gateway.catalog.includes import IncludeResolver, flattened
from runbook_gateway.catalog.state import SourceFile
from runbook_gateway.catalog.tree_files import TreeFiles
from runbook_gateway.documents.directives import find_directives
from runbook_gateway.documents.document import MAX_BYTES, Document, digest_of, parse_page, unreadable
from runbook_gateway.documents.masking import safe_text
from runbook_gateway.generators.site import Site
from runbook_gateway.generators.unknown import UNKNOWN, site_of_file, site_of_folder
from runbook_gateway.globs import path_matches
from runbook_gateway.ids import id_for, is_index, is_markdown, is_plain_markdown, is_unsupported, nfc, page_name
from runbook_gateway.loading.includes import IncludeReader, every_file
from runbook_gateway.loading.stamp_cache import StampCache
from runbook_gateway.paths import relative_to
from runbook_gateway.problems import UNSUPPORTED, Problem
from runbook_gateway.settings import SourceSettings
from runbook_gateway.sources.trees import File

# A wiki's page furniture.
_FURNITURE = ("_sidebar", "_footer")
_UNSUPPORTED_HINTS = re.compile(r"\.(?:rst|adoc|ipynb|docx|pdf)\b", re.IGNORECASE)
# What stands between the start of a link's destination and its extension.
_DESTINATION = re.compile(r"""(?:\]\(<|\]\(|\]: +|href=["']|\[\[)([^\n<>"'\[\]]{1,500})\Z""")
_DESTINATION_CHARS = 520
_VANISHED = unreadable("it has just been deleted")


class Place(NamedTuple):
    """Where a source lies in its tree."""

    folder: str
    only_file: str | None = None

    @classmethod
    def of_file(cls, path: str) -> "Place":
        return cls(posixpath.dirname(path), path)

    @property
    def path(self) -> str:
        return self.only_file or self.folder


class Pages(NamedTuple):
    files: list[SourceFile]
    resolve_includes: IncludeResolver


def is_page(path: str) -> bool:
    return is_markdown(path) or is_unsupported(path)


class PageReader:
    def __init__(self, settings: SourceSettings) -> None:
        self._settings = settings
        self._folder = ""
        self._site: Site = UNKNOWN
        self._cache = StampCache(MAX_BYTES + 1, self._parse, self._refuse)
        self._includes = IncludeReader()
        self._unread: dict[str, SourceFile] = {}
        self._documents: dict[tuple[str, str], Document] = {}

    def sharing_with(self, files: Iterable[SourceFile]) -> "PageReader":
        """A reader for another commit, which parses no text that `files` have."""
        reader = PageReader(self._settings)
        reader._documents = {(file.path, file.document.digest): file.document for file in files}
        return reader

    def read(self, scope: FileScope, place: Place, found: list[File]) -> Pages:
        """`uncommitted` is left for the caller to fill in. Raises OSError and GitError."""
        self._folder = place.folder
        site = site_of_folder(TreeFiles(scope.tree), place.folder, self._settings.generator)
        if site != self._site:
            # What was parsed for another site is of no use.
            self._site = site
            self._cache = StampCache(MAX_BYTES + 1, self._parse, self._refuse)
        candidates = [file for file in found if self._is_wanted(scope, file)]
        if not place.only_file:
            candidates = self._without_furniture(candidates)
        self._cache.next_round()
        loaded = self._cache.load(scope.tree, [file for file in candidates if is_markdown(file.path)])
        pages = [page for page in loaded if page.document is not _VANISHED and not _is_empty_index(page)]

        resolve_includes = self._includes.read(scope, site, [page.holder for page in pages if page.directives])
        pages = [_with_includes(page, resolve_includes) for page in pages]

        others = [file for file in candidates if not is_markdown(file.path)]
        users = _users_of_documents(pages) if others else {}
        self._unread = {file.path: self._unsupported(file) for file in others}
        unread = [page._replace(used_by=frozenset(users.get(page.path, ()))) for page in self._unread.values()]
        return Pages(pages + unread, resolve_includes)

    def _inside(self, path: str) -> str:
        return relative_to(self._folder, path) or path

    def _is_wanted(self, scope: FileScope, file: File) -> bool:
        if scope.excludes(file.path) or scope.excludes(file.real):
            return False
        globs = self._settings.pages
        return not globs or path_matches(nfc(self._inside(file.path)), globs)

    def _without_furniture(self, files: list[File]) -> list[File]:
        readmes = []
        pages = []
        for file in files:
            name = page_name(self._inside(file.path)).lower()
            if name == "readme":
                readmes.append(file)
            elif name not in _FURNITURE and not _is_partial(file.path):
                pages.append(file)
        # A README describes its folder, unless it is all there is to read, or the site makes a page of it.
        has_runbooks = any(is_markdown(file.path) for file in pages)
        return pages if has_runbooks and not self._site.publishes_readme else pages + readmes

    def _parse(self, file: File, data: bytes) -> SourceFile:
        known = self._documents.get((file.path, digest_of(data))) if self._documents else None
        if known and known.site == site_of_file(self._site, file.path):
            return self._page(file, known)
        return self._page(file, parse_page(data, file.path, self._site))

    def _refuse(self, file: File, error: OSError) -> SourceFile:
        # A link's target goes when the link is repointed, and then the whole tree must be read again.
        if isinstance(error, FileNotFoundError) and file.path == file.real:
            return self._page(file, _VANISHED)
        is_about_the_file = isinstance(error, PermissionError) or not error.errno
        if not is_about_the_file:
            raise error
        return self._page(file, unreadable(str(error.strerror).lower()))

    def _unsupported(self, file: File) -> SourceFile:
        if file.path in self._unread:
            return self._unread[file.path]
        extension = posixpath.splitext(file.path)[1]
        message = f"The gateway does not read {extension} files. Open it in the repository, or convert it to Markdown."
        return self._page(file, replace(_VANISHED, problems=(Problem(UNSUPPORTED, None, message),)))

    def _page(self, file: File, document: Document) -> SourceFile:
        path = file.path
        if not path.isascii():
            path = nfc(os.fsencode(path).decode(errors="replace"))
        shown = safe_text(path)
        if shown != path:
            path = shown
            message = "The file's name holds hidden text or a credential. Rename it."
            document = replace(document, problems=(Problem("bad-id", None, message),))
        inside = relative_to(nfc(self._folder), path) or path
        runbook_id = id_for(inside, document.meta.service, self._settings.prefix)
        return SourceFile(runbook_id, path, file.real, document, uncommitted=None, directives=find_directives(document))


def _with_includes(page: SourceFile, resolve: IncludeResolver) -> SourceFile:
    if not page.directives:
        return page
    return page._replace(includes=resolve(page.holder, every_file))


def _is_partial(path: str) -> bool:
    """No site publishes a page for an MDX or ERB file such as _note.mdx. It is there to be included."""
    if is_plain_markdown(path) or not is_markdown(path):
        return False
    return posixpath.basename(path).startswith("_") and not is_index(path)


def _is_empty_index(page: SourceFile) -> bool:
    fault = page.document.fault
    return fault is not None and fault.kind == "no-body" and is_index(page.path)


def _users_of_documents(pages: list[SourceFile]) -> dict[str, set[str]]:
    """For each file in another format, the services whose pages link to it or include it. Nothing is parsed."""
    users = defaultdict(set)
    for page in pages:
        for include in flattened(page.includes):
            users[include.path].add(page.id.service)
        body = page.document.body
        for extension in _UNSUPPORTED_HINTS.finditer(body):
            destination = _DESTINATION.search(body, max(0, extension.start() - _DESTINATION_CHARS), extension.start())
            if destination:
                written = unquote(destination[1] + extension[0])
                path = posixpath.join(posixpath.dirname(page.path), written)
                users[nfc(posixpath.normpath(path).lstrip("/"))].add(page.id.service)
    return users

"""What one source held at one moment."""

import hashlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from runbook_gateway.catalog.checkout import Checkout
from runbook_gateway.catalog.file_scope import FileScope
from runbook_gateway.catalog.includes import (
    Holder,
    Include,
    IncludeResolver,
    IsThere,
    expanded_for_review,
    flattened,
    pages_in,
    within,
)
from runbook_gateway.documents.codeowners import CodeOwners
from runbook_gateway.documents.directives import Directive
from runbook_gateway.documents.document import Document
from runbook_gateway.documents.header import standard_key
from runbook_gateway.documents.markdown.outline import Section
from runbook_gateway.documents.masking import safe_text
from runbook_gateway.documents.paging import PAGE_CHARS
from runbook_gateway.ids import RunbookId, page_name
from runbook_gateway.paths import lies_in
from runbook_gateway.problems import UNSUPPORTED, Problem
from runbook_gateway.settings import SourceSettings
from runbook_gateway.sources.log import FolderLog
from runbook_gateway.sources.trees import Tree

Sync = Literal["working_tree", "in_sync", "sync_failed"]


class SourceFile(NamedTuple):
    id: RunbookId
    # From the repository's root, or from the folder outside Git. NFC, and fit to be shown.
    path: str
    # The same file as Git knows it: after symbolic links, and spelled as on disk.
    git_path: str
    document: Document
    # None where Git cannot tell.
    uncommitted: bool | None
    # Where its body includes other files, and what was found there.
    directives: tuple[Directive, ...] = ()
    includes: tuple[Include, ...] = ()
    # For a file in a format that is not read: the services whose pages link to it.
    used_by: frozenset[str] = frozenset()

    @property
    def holder(self) -> Holder:
        return Holder(self.git_path, self.directives)


class Part(NamedTuple):
    """A section without its subsections."""

    section: Section | None
    own_text: str
    includes: tuple[Include, ...]

    @property
    def text(self) -> str:
        return "\n".join([self.own_text, *(include.text for include in self.includes)])


def _never() -> None:
    return None


@dataclass(frozen=True, eq=False)
class SourceState:
    settings: SourceSettings
    tree: Tree | None = None
    # Where the source lies in the tree.
    folder: str = ""
    # Its path in the tree, if the source is one file. `folder` is then the folder that holds it.
    only_file: str | None = None
    files: tuple[SourceFile, ...] = ()
    # None while the source cannot be read.
    scope: FileScope | None = None
    code_owners: CodeOwners | None = None
    # The included files whose text is not that of the reviewed branch, or else of the last commit.
    unreviewed_includes: frozenset[str] = field(default_factory=frozenset)
    resolve_includes: IncludeResolver | None = None
    checkout: Checkout | None = None
    # Submodules, and other repositories that lie inside the folder. The deepest come first.
    nested: tuple[Checkout, ...] = ()
    # Those of its submodules whose files are not here.
    absent_submodules: tuple[str, ...] = ()
    sync: Sync = "working_tree"
    # Asked each time, so that a fetch which finds nothing new needs no new state.
    last_fetch: Callable[[], str | None] = _never
    # The source as its reviewed branch has it, where that may differ. Loaded at the first call.
    at_reviewed_branch: Callable[[], "SourceState"] | None = None
    # Why some or all of it could not be read.
    outage: str | None = None
    # Why it is served from an earlier reading, or without Git's word on it.
    failure: str | None = None
    # Services that it may hold although it could not be read, which no later source may take.
    reserved: frozenset[str] = field(default_factory=frozenset)

    @property
    def is_remote(self) -> bool:
        return self.settings.git is not None

    @property
    def is_healthy(self) -> bool:
        if self.outage or self.failure or self.sync == "sync_failed":
            return False
        return not any(log.error for log in self.logs)

    @property
    def may_lack_reviewed_pages(self) -> bool:
        """Whether another commit is checked out, or a sparse checkout leaves out a part of the folder."""
        if self.checkout is None or self.checkout.reviewed is None:
            return False
        rules = self.scope.ignore_rules if self.scope else None
        is_sparse = rules is not None and rules.leaves_out(self.folder)
        return is_sparse or not self.checkout.is_on_reviewed_commit

    @property
    def was_never_read(self) -> bool:
        """If so, nobody knows which services it holds."""
        return self.tree is None and not self.reserved

    @property
    def synced_at(self) -> str | None:
        return self.last_fetch()

    @property
    def checkouts(self) -> tuple[Checkout, ...]:
        return (*self.nested, self.checkout) if self.checkout else self.nested

    @property
    def logs(self) -> list[FolderLog]:
        return [log for checkout in self.checkouts for log in checkout.logs]

    def checkout_of(self, path: str) -> Checkout | None:
        for checkout in self.nested:
            if lies_in(checkout.place, path):
                return checkout
        return self.checkout

    def reserves(self, service: str) -> bool:
        """Whether this service must wait for the source, even if a later one has it."""
        if self.was_never_read:
            return self.settings.may_supply(service)
        return service in self.reserved

    def permalink(self, path: str) -> str | None:
        """To a file of the tree, as of the served commit."""
        checkout = self.checkout_of(path)
        if checkout is None:
            return None
        return checkout.permalink(checkout.head, checkout.inner_path(path))


@dataclass(eq=False, slots=True)
class Entry:
    """A file in the catalog. It is served only if it has no `fault` and is not retired."""

    file: SourceFile
    source: SourceState
    # The file's own fault, or one that comes of its place among the others.
    fault: Problem | None
    # The includes that everyone who can read it can read too. One search index serves them all.
    searched_includes: tuple[Include, ...] = ()

    @property
    def id(self) -> RunbookId:
        return self.file.id

    @property
    def path(self) -> str:
        return self.file.path

    @property
    def git_path(self) -> str:
        return self.file.git_path

    @property
    def document(self) -> Document:
        return self.file.document

    @property
    def uncommitted(self) -> bool | None:
        return self.file.uncommitted

    @property
    def checkout(self) -> Checkout | None:
        return self.source.checkout_of(self.git_path)

    @property
    def is_served(self) -> bool:
        return self.fault is None and self.file.document.header.meta.status != "retired"

    @property
    def is_retired(self) -> bool:
        """An invalid file counts as invalid, whatever its status says."""
        return self.fault is None and not self.is_served

    @property
    def is_unsupported(self) -> bool:
        """Nothing is wrong with it, but its format is not read, or gives way to a .md file beside it."""
        return self.fault is not None and self.fault.kind == UNSUPPORTED

    @property
    def place(self) -> tuple[str, ...]:
        """Its place in the order of lists."""
        service, runbook = self.file.id
        return service, (runbook or "").casefold(), self.source.settings.name, self.file.path

    @property
    def title(self) -> str:
        return self.document.title or self.file_name

    @property
    def file_name(self) -> str:
        return page_name(self.path).rpartition("/")[2]

    @property
    def content_digest(self) -> str:
        """Changes whenever the page or one of its includes does."""
        if not self.file.includes:
            return self.document.digest
        includes = flattened(self.file.includes + self.searched_includes)
        facts = [(include.path, include.problem, include.document and include.document.digest) for include in includes]
        return hashlib.sha256(ascii([self.document.digest, facts]).encode()).hexdigest()[:24]

    @property
    def expanded(self) -> Document:
        """With all of its includes written in, whoever may read them. For reviewers, who have the repository."""
        return expanded_for_review(self.document, self.file.includes)

    @property
    def pages(self) -> list[Document]:
        """All that a reading of it parses: itself, and the Markdown that it includes."""
        return [self.document, *pages_in(self.file.includes)]

    @property
    def is_long(self) -> bool:
        """Whether parsing or reading it would hold up the event loop."""
        if not self.file.includes:
            return len(self.document.body) > PAGE_CHARS
        return sum(len(page.body) for page in self.pages) > PAGE_CHARS

    @property
    def is_parsed(self) -> bool:
        return all(page.is_outlined for page in self.pages)

    def includes_among(self, is_there: IsThere) -> tuple[Include, ...]:
        """Gives its includes as they would be if the other files did not exist."""
        if not self.file.directives:
            return ()
        assert self.source.resolve_includes
        includes = self.source.resolve_includes(self.file.holder, is_there)
        # The originals may have been parsed already.
        return self.file.includes if includes == self.file.includes else includes

    def parts(self) -> Iterator[Part]:
        """For search: each section, starting with whatever stands above the first heading."""
        for section, text in self.document.parts():
            start = section.start if section else 0
            includes = within(self.searched_includes, range(start, start + len(text)))
            yield Part(section, text, tuple(flattened(includes)))

    def owners(self, document: Document | None = None) -> tuple[str, ...]:
        """As of `document`, which is by default the current one."""
        header = (document or self.document).header
        if header.meta.owner:
            return header.meta.owner
        owner_key = self.source.settings.owner_key
        given = header.values.get(standard_key(owner_key)) if owner_key else None
        names = [name for name in (given if isinstance(given, list) else [given]) if isinstance(name, str)]
        if names:
            return tuple(map(safe_text, names))
        return self.source.code_owners.of(self.path) if self.source.code_owners else ()

    def permalink(self) -> str | None:
        """The file as of the served commit, unless it has been edited since."""
        if self.uncommitted is not False:
            return None
        return self.source.permalink(self.git_path)

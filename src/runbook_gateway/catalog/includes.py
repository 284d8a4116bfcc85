"""The files that a page includes, and the page as it reads with them written in."""

import posixpath
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

from runbook_gateway.documents.directives import Directive
from runbook_gateway.documents.document import Document
from runbook_gateway.ids import Citation, RunbookId, is_markdown
from runbook_gateway.text import markdown_block, shorten

_LANGUAGES = {".ps1": "powershell", ".txt": "", "": "sh"}


@dataclass(frozen=True)
class Include:
    directive: Directive
    # From the tree's root, as written and after symbolic links. Empty unless it is served.
    path: str = ""
    real: str = ""
    document: Document | None = None
    # The part of its document's body that the directive takes.
    text: str = ""
    # Those that it includes in turn. Their offsets are into `text`.
    nested: tuple["Include", ...] = ()
    # Why it is not served, as the rest of a sentence that starts with its name.
    problem: str | None = None
    # Whether that is the author's mistake, rather than a bound of ours.
    is_broken: bool = False

    @cached_property
    def page(self) -> Document | None:
        """Its text as Markdown, with headings and links of its own. None for a script, or if it stands in code."""
        if not self.document or self.problem or self.directive.is_in_code or not is_markdown_include(self.path):
            return None
        if self.text == self.document.body:
            return self.document
        return replace(self.document, body=self.text)

    def citation(self, runbook_id: RunbookId) -> Citation:
        """Only for one that is served."""
        assert self.document
        return Citation(runbook_id, self.document.digest, file=self.path)

    @property
    def explanation(self) -> str:
        return f"The included file {shorten(self.directive.path, 200)!r} {self.problem}"


class Holder(NamedTuple):
    """A text that may include files."""

    path: str
    directives: tuple[Directive, ...]


class Candidate(NamedTuple):
    """A file that lies where a directive looks."""

    path: str
    real: str
    # The `service` in its front matter, if it has one.
    service: str | None
    # True for a file that is never served, such as one that Git ignores.
    is_closed: bool


# Says whether a file exists as far as some reader can tell.
IsThere = Callable[[Candidate], bool]
# Works out a page's includes as they would be if only those files existed.
IncludeResolver = Callable[[Holder, IsThere], tuple[Include, ...]]


def is_markdown_include(path: str) -> bool:
    # A Middleman partial may have no .md in its name.
    return is_markdown(path) or path.endswith(".erb")


def language_of(path: str) -> str:
    """As it would stand after a fence."""
    extension = posixpath.splitext(path)[1].lower()
    return _LANGUAGES.get(extension, extension.removeprefix("."))


def flattened(includes: tuple[Include, ...]) -> Iterator[Include]:
    """Each before those that it includes."""
    for include in includes:
        yield include
        yield from flattened(include.nested)


def pages_in(includes: tuple[Include, ...]) -> Iterator[Document]:
    """The included texts that are read as Markdown."""
    for include in includes:
        if include.page:
            yield include.page
            yield from pages_in(include.nested)


def within(includes: tuple[Include, ...], offsets: range) -> tuple[Include, ...]:
    return tuple(include for include in includes if include.directive.start in offsets)


def expanded(document: Document, includes: tuple[Include, ...]) -> Document:
    """The page with its includes written in. It has the page's own sections, and is for comparing, never serving."""
    if not any(include.text for include in includes):
        return document
    return replace(document, body=_written_in(document.body, includes, is_in_code=False))


def _written_in(text: str, includes: tuple[Include, ...], is_in_code: bool) -> str:
    pieces = []
    position = 0
    for include in includes:
        if not include.text:
            continue
        directive = include.directive
        line_so_far = text[text.rfind("\n", 0, directive.start) + 1 : directive.start]
        margin = re.sub(r"[^\s>]", " ", line_so_far)
        inserted = _as_inserted(include, is_in_code or directive.is_in_code)
        pieces += [text[position : directive.start], inserted.replace("\n", "\n" + margin)]
        position = directive.end
    return "".join([*pieces, text[position:]])


def _as_inserted(include: Include, is_in_code: bool) -> str:
    is_prose = is_markdown_include(include.path) and not is_in_code
    text = _written_in(include.text, include.nested, is_in_code=not is_prose).strip("\n")
    if is_in_code:
        return text
    if not is_prose:
        return f"\n{markdown_block(text, language_of(include.path))}\n"
    assert include.document
    return _without_headings(replace(include.document, body=text))


def _without_headings(document: Document) -> str:
    """They become plain lines, or they would renumber the sections of the page."""
    if "#" not in document.body and "==" not in document.body and "--" not in document.body:
        return document.body
    pieces = []
    position = 0
    for block in document.markdown().blocks:
        if block.kind == "heading" and block.start >= position:
            pieces += [document.body[position : block.start], f"\n**{block.text}**\n\n"]
            position = block.end
    return "".join([*pieces, document.body[position:]])

"""The files that a page includes, and the page as it reads with them written in."""

import posixpath
import re
from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import accumulate
from typing import NamedTuple

from runbook_gateway.documents.directives import Directive
from runbook_gateway.documents.document import Document
from runbook_gateway.generators.page import ITEM_MARGIN
from runbook_gateway.ids import Citation, RunbookId, is_markdown
from runbook_gateway.text import markdown_block, one_line, shorten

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
    # Another file that the directive could mean, where we had to guess.
    rival: str = ""

    @property
    def is_markdown(self) -> bool:
        """Whether the site reads its text as Markdown, and does not show it as code."""
        is_code = self.directive.is_in_code or self.directive.language is not None
        return not is_code and is_markdown_include(self.path)

    @cached_property
    def page(self) -> Document | None:
        """Its text as Markdown, with headings and links of its own. None for a script, or if it stands in code."""
        if not self.document or self.problem or not self.is_markdown:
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

    @property
    def doubt(self) -> str:
        """Only for one that has a rival."""
        written = shorten(self.directive.path, 200)
        return f"The include {written!r} could mean {self.path} or {self.rival}, and the first is served"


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
    """Writes a page's includes in. The result has the page's own sections, and is for comparing, never serving."""
    return _with_insertions(document, list(_insertions(document.body, includes, is_in_code=False)))


def expanded_for_review(document: Document, includes: tuple[Include, ...]) -> Document:
    """Also adds each file that an unknown tag names, at the end of that tag's section, so that its changes show."""
    insertions = list(_insertions(document.body, includes, is_in_code=False))
    for outermost in includes:
        for include in flattened((outermost,)):
            if include.directive.generator is None and include.document:
                text = _as_inserted(replace(include, text=include.document.body), is_in_code=False)
                sections = document.outline.sections
                following = bisect_right(sections, outermost.directive.start, key=lambda section: section.start)
                end = sections[following].start if following < len(sections) else len(document.body)
                insertions.append(_Insertion(end, end, f"\n\n{text}\n\n"))
    return _with_insertions(document, sorted(insertions, key=lambda insertion: insertion[:2]))


class _Insertion(NamedTuple):
    start: int
    end: int
    text: str


def _with_insertions(document: Document, insertions: list[_Insertion]) -> Document:
    if not insertions:
        return document
    growth = [0, *accumulate(len(text) - (end - start) for start, end, text in insertions)]

    def offset_of(offset: int) -> int:
        return offset + growth[bisect_right(insertions, offset, key=lambda insertion: insertion.end)]

    return replace(document, body=_inserted(document.body, insertions), written_from=(document, offset_of))


def _inserted(text: str, insertions: Iterable[_Insertion]) -> str:
    pieces = []
    position = 0
    for insertion in insertions:
        pieces += [text[position : insertion.start], insertion.text]
        position = insertion.end
    return "".join([*pieces, text[position:]])


def _insertions(text: str, includes: tuple[Include, ...], is_in_code: bool) -> Iterator[_Insertion]:
    # A glob's files share one directive, and those of a block of paths lie end to end. Each run is replaced as one.
    for run in _runs(includes):
        texts = [_as_inserted(one, is_in_code or one.directive.is_in_code) for one in run if one.text]
        start = run[0].directive.start
        before = re.compile(ITEM_MARGIN).match(text, text.rfind("\n", 0, start) + 1, start)
        margin = re.sub(r"[^\s>]", " ", before[0]) if before else ""
        if texts:
            yield _Insertion(start, run[-1].directive.end, "\n".join(texts).replace("\n", "\n" + margin))


def _runs(includes: tuple[Include, ...]) -> list[list[Include]]:
    runs: list[list[Include]] = []
    for include in includes:
        if runs and include.directive.start <= runs[-1][-1].directive.end:
            runs[-1].append(include)
        else:
            runs.append([include])
    return runs


def _as_inserted(include: Include, is_in_code: bool) -> str:
    is_prose = include.is_markdown and not is_in_code
    text = _inserted(include.text, _insertions(include.text, include.nested, is_in_code=not is_prose)).strip("\n")
    if is_in_code:
        return text
    if not is_prose:
        return f"\n{markdown_block(text, include.directive.language or language_of(include.path))}\n"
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
            pieces += [document.body[position : block.start], f"\n**{one_line(block.written)}**\n\n"]
            position = block.end
    return "".join([*pieces, document.body[position:]])

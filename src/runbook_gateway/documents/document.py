"""One file's bytes, validated into a frozen document."""

import codecs
import hashlib
import re
import threading
from bisect import bisect_right
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace

from runbook_gateway.documents import front_matter
from runbook_gateway.documents.dialects import Dialect, dialect_of
from runbook_gateway.documents.front_matter_block import MAX_BYTES as FRONT_MATTER_BYTES
from runbook_gateway.documents.header import NO_HEADER, FrontMatter, Header
from runbook_gateway.documents.markdown.blocks import Markdown
from runbook_gateway.documents.markdown.outline import Outline, Section, outline_of
from runbook_gateway.documents.masking import mask, masked, safe_text
from runbook_gateway.documents.unsafe_text import conflict_markers, hidden_text
from runbook_gateway.generators.site import Site
from runbook_gateway.generators.unknown import UNKNOWN, site_of_file
from runbook_gateway.ids import DIGEST_CHARS
from runbook_gateway.problems import INVALIDATING, UNSUPPORTED, Problem
from runbook_gateway.text import shorten

MAX_BYTES = 2 * 1024 * 1024
MAX_LINES = 50_000
# A first line that is a heading with no markup in it.
_PLAIN_TITLE = re.compile(r"\n*+# ([^\n#*_`\[<&\\~{]++)\n")
_VISIBLE = re.compile(r"\S")
_TITLE_WITHIN_CHARS = 20_000
_UTF16_START = re.compile(rb"\0?(?:[^\0]\0){2}")


@dataclass(eq=False, slots=True)
class Document:
    """Never changed once made, except that the outline is worked out on first use."""

    digest: str
    header: Header
    # With credentials masked. The original text is not kept.
    body: str
    first_line: int
    problems: tuple[Problem, ...]
    dialect: Dialect = "markdown"
    # Front matter that a plain Markdown reader takes for text. Its headings count when repeats are numbered.
    shown_above: str = ""
    site: Site = UNKNOWN
    # For a page with its includes written in: the page, and where each offset into it has gone.
    written_from: "tuple[Document, Callable[[int], int]] | None" = None
    _outline: Outline | None = field(default=None, init=False, repr=False)
    _parsing: threading.Lock = field(default_factory=threading.Lock, init=False, repr=False)
    _heading: str | None = field(default=None, init=False, repr=False)
    _newlines: list[int] | None = field(default=None, init=False, repr=False)

    @property
    def meta(self) -> FrontMatter:
        return self.header.meta

    @property
    def label(self) -> str:
        return self.meta.revision or self.digest

    @property
    def fault(self) -> Problem | None:
        """The reason why this document cannot be served, if there is one."""
        for problem in self.problems:
            if problem.kind in INVALIDATING:
                return problem
        return None

    @property
    def is_masked(self) -> bool:
        return any(problem.kind == "credential" for problem in self.problems)

    @property
    def is_outlined(self) -> bool:
        return self._outline is not None

    @property
    def outline(self) -> Outline:
        if self._outline is None:
            with self._parsing:
                self._outline = self._outline or self._outline_of(Markdown(self.body, self.dialect, self.site))
        return self._outline

    def markdown(self) -> Markdown:
        """Parse the body afresh. The outline comes from the same parse, if it is still to be made."""
        markdown = Markdown(self.body, self.dialect, self.site)
        # Sections are compared by identity, so a document must only ever have one outline.
        with self._parsing:
            self._outline = self._outline or self._outline_of(markdown)
        return markdown

    def _outline_of(self, markdown: Markdown) -> Outline:
        if self.written_from:
            page, offset_of = self.written_from
            return outline_of(markdown, self.meta.title, earlier=page.outline.moved(offset_of))
        return outline_of(markdown, self.meta.title, self.shown_above)

    @property
    def title(self) -> str | None:
        return self.meta.title or self._first_heading()

    def _first_heading(self) -> str | None:
        """Lists need every title, so this parses as little as it can."""
        plain = _PLAIN_TITLE.match(self.body)
        if plain:
            return plain[1].strip()
        if self._heading is None:
            opening = self
            if len(self.body) > _TITLE_WITHIN_CHARS:
                opening = replace(self, body=self.body[:_TITLE_WITHIN_CHARS])
            titles = [section.title for section in opening.outline.sections if section.level == 1]
            self._heading = titles[0] if titles else ""
        return self._heading or None

    def text(self, section: Section | None) -> str:
        return self.body[section.start : section.end] if section else self.body

    def parts(self) -> Iterator[tuple[Section | None, str]]:
        """Each section's own prose, starting with whatever stands above the first heading."""
        sections = self.outline.sections
        prose = self.prose()
        yield None, prose[: sections[0].start if sections else None]
        for section in sections:
            yield section, prose[section.start : section.own_end]

    def prose(self) -> str:
        """The body with spaces in place of imports, components and tags, so that offsets still hold."""
        pieces = []
        position = 0
        for start, end in self.outline.markup:
            if start >= position:
                pieces += [self.body[position:start], _VISIBLE.sub(" ", self.body[start:end])]
                position = end
        return "".join(pieces) + self.body[position:]

    def line_at(self, offset: int) -> int:
        """The file's line number for an offset into the body."""
        if self._newlines is None:
            self._newlines = [found.end() for found in re.finditer("\n", self.body)]
        return self.first_line + bisect_right(self._newlines, offset)


def clean(data: bytes) -> bytes:
    data = data.removeprefix(codecs.BOM_UTF8)
    if b"\r" not in data:
        return data
    return data.replace(b"\r\n", b"\n").replace(b"\r", b"\n")


def digest_of(data: bytes) -> str:
    return blob_digest(clean(data))


def blob_digest(data: bytes) -> str:
    """The start of the Git blob ID of exactly these bytes."""
    return hashlib.sha1(b"blob %d\0" % len(data) + data, usedforsecurity=False).hexdigest()[:DIGEST_CHARS]


def unreadable(reason: str) -> Document:
    problem = Problem("unreadable", None, f"The file cannot be read: {reason}. Check its permissions.")
    return Document("", NO_HEADER, "", 1, (problem,))


def parse_document(data: bytes, dialect: Dialect = "markdown", site: Site = UNKNOWN) -> Document:
    """Never raises: what is wrong with the file is in `problems`."""
    digest = digest_of(data)
    size = len(data)
    data = clean(data)
    refusal = _too_large(data, size) or _not_text(data) or _lfs_pointer(data)
    if refusal:
        return Document(digest, _header_of_refused(data, dialect), "", 1, (refusal,), dialect, site=site)

    text, credentials = mask(data.decode())
    header, body_start, is_shown_as_text = front_matter.split(text, dialect)
    body = text[body_start:]
    unsafe = [conflict_markers(text), hidden_text(text, header, body_start, dialect)]
    problems = [*filter(None, unsafe), *header.problems]
    if dialect != "text" and (not body or body.isspace()):
        problems.append(_without_body(header, site))
    for credential in credentials:
        message = f"A credential ({credential.kind}) stands here. Revoke it, and say where to get one instead."
        problems.append(Problem("credential", credential.line, message))
    first_line = text.count("\n", 0, body_start) + 1
    shown_above = text[:body_start] if is_shown_as_text else ""
    return Document(digest, header, body, first_line, tuple(problems), dialect, shown_above, site)


def parse_page(data: bytes, path: str, site: Site) -> Document:
    """`site` is that of the folder. The file's name may say more."""
    return parse_document(data, dialect_of(path), site_of_file(site, path))


def parse_text_file(data: bytes, site: Site = UNKNOWN) -> Document:
    """A script, query or manifest: all body, with no sections or links."""
    return parse_document(data, "text", site)


def _without_body(header: Header, site: Site) -> Problem:
    address = site.redirect(header.values)
    if address:
        return Problem(UNSUPPORTED, None, f"The page only redirects to {shorten(safe_text(address), 500)}. Look there.")
    return Problem("no-body", None, "The file has no body. Write the steps, or delete it.")


def _lfs_pointer(data: bytes) -> Problem | None:
    if not data.startswith(b"version https://git-lfs.github.com/spec/"):
        return None
    message = "The file is only a Git LFS pointer, not its content. Store it in Git itself, or run `git lfs pull`."
    return Problem("unreadable", None, message)


def _too_large(data: bytes, size_as_saved: int) -> Problem | None:
    if size_as_saved > MAX_BYTES:
        return Problem("too-large", None, "The file is over 2 MiB. Split it up.")
    if len(data) > MAX_LINES and data.removesuffix(b"\n").count(b"\n") >= MAX_LINES:
        return Problem("too-large", None, f"The file has over {MAX_LINES:,} lines. Split it up.")
    return None


def _not_text(data: bytes) -> Problem | None:
    not_utf8 = "The file is not UTF-8. Save it as UTF-8."
    try:
        data.decode()
    except UnicodeDecodeError as error:
        return Problem("not-utf8", data.count(b"\n", 0, error.start) + 1, not_utf8)
    nul = data.find(0)
    if nul < 0:
        return None
    line = data.count(b"\n", 0, nul) + 1
    # UTF-16 without a BOM decodes, with a NUL beside each letter.
    if _UTF16_START.match(data):
        return Problem("not-utf8", line, not_utf8)
    message = "A NUL character (U+0000) stands here, so Git hides this file's changes from reviewers. Delete it."
    return Problem("hidden-text", line, message)


def _header_of_refused(data: bytes, dialect: Dialect) -> Header:
    """The front matter still says which ID is being refused."""
    top = data[:FRONT_MATTER_BYTES].replace(b"\0", b"").decode(errors="replace")
    # What is left of a UTF-16 file's BOM.
    top = top.lstrip("\ufffd")
    return replace(front_matter.split(masked(top), dialect).header, problems=())

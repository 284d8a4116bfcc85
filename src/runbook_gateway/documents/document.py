"""One file's bytes, validated into a frozen document."""

import codecs
import hashlib
import re
import threading
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from runbook_gateway.documents import front_matter
from runbook_gateway.documents.blocks import Markdown
from runbook_gateway.documents.front_matter import NO_HEADER, FrontMatter, Header
from runbook_gateway.documents.masking import mask
from runbook_gateway.documents.outline import Outline, Section, outline_of
from runbook_gateway.problems import INVALIDATING, Problem

MAX_BYTES = 2 * 1024 * 1024
# A subdivision's flag is a black flag, up to seven tag letters or digits, and a cancel tag.
_FLAG_EMOJI = re.compile(
    "\U0001f3f4[\U000e0061-\U000e007a]{2}[\U000e0030-\U000e0039\U000e0061-\U000e007a]{1,4}\U000e007f"
)
_HIDDEN = re.compile("[\u202d\u202e\U000e0000-\U000e007f]")
_CONFLICT = re.compile(r"^(?:<{7}|>{7}(?= [^>\s]))(?: .*)?$", re.MULTILINE)


@dataclass(eq=False, slots=True)
class Document:
    """Never changed once made, except that the outline is worked out on first use."""

    digest: str
    header: Header
    # With credentials masked. The original text is not kept.
    body: str
    first_line: int
    problems: tuple[Problem, ...]
    _outline: Outline | None = field(default=None, init=False, repr=False)
    _parsing: threading.Lock = field(default_factory=threading.Lock, init=False, repr=False)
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
        return next((p for p in self.problems if p.kind in INVALIDATING), None) if self.problems else None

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
                self._outline = self._outline or outline_of(Markdown(self.body))
        return self._outline

    def markdown(self) -> Markdown:
        """Parse the body afresh. The outline comes from the same parse, if it is still to be made."""
        markdown = Markdown(self.body)
        # Sections are compared by identity, so a document must only ever have one outline.
        with self._parsing:
            self._outline = self._outline or outline_of(markdown)
        return markdown

    @property
    def title(self) -> str | None:
        return self.meta.title or next((s.title for s in self.outline.sections if s.level == 1), None)

    def text(self, section: Section | None) -> str:
        return self.body[section.start : section.end] if section else self.body

    def parts(self) -> Iterator[tuple[Section | None, str]]:
        """Each section's own text, starting with whatever stands above the first heading."""
        sections = self.outline.sections
        yield None, self.body[: sections[0].start if sections else None]
        for section in sections:
            yield section, self.body[section.start : section.own_end]

    def line_at(self, offset: int) -> int:
        """The file's line number for an offset into the body."""
        if self._newlines is None:
            self._newlines = [found.end() for found in re.finditer("\n", self.body)]
        return self.first_line + bisect_right(self._newlines, offset)


def clean(data: bytes) -> bytes:
    data = data.removeprefix(codecs.BOM_UTF8)
    return data.replace(b"\r\n", b"\n").replace(b"\r", b"\n") if b"\r" in data else data


def digest_of(data: bytes) -> str:
    data = clean(data)
    return hashlib.sha1(b"blob %d\0" % len(data) + data, usedforsecurity=False).hexdigest()[:12]


def unreadable(reason: str) -> Document:
    problem = Problem("unreadable", None, f"The file cannot be read: {reason}. Check its permissions.")
    return Document("", NO_HEADER, "", 1, (problem,))


def parse_document(data: bytes) -> Document:
    """Never raises: what is wrong with the file is in `problems`."""
    digest = digest_of(data)
    if len(data) > MAX_BYTES:
        return _refused(digest, data, Problem("too-large", None, "The file is over 2 MiB. Split it up."))
    data = clean(data)
    try:
        text = data.decode()
        # UTF-16 without a BOM decodes, with a NUL beside each letter.
        bad_byte = data.find(0)
    except UnicodeDecodeError as error:
        bad_byte = error.start
    if bad_byte >= 0:
        line = data.count(b"\n", 0, bad_byte) + 1
        return _refused(digest, data, Problem("not-utf8", line, "The file is not UTF-8. Save it as UTF-8."))

    text, credentials = mask(text)
    header, body_start = front_matter.split(text)
    body, first_line = text[body_start:], text.count("\n", 0, body_start) + 1
    problems = [*_conflicts(text, body_start), *_hidden_text(text, header), *header.problems]
    if not body or body.isspace():
        problems.append(Problem("no-body", None, "The file has no body. Write the steps, or delete it."))
    for kind, line in credentials:
        message = f"A credential ({kind}) stands here. Revoke it, and say where to get one instead."
        problems.append(Problem("credential", line, message))
    return Document(digest, header, body, first_line, tuple(problems))


def _refused(digest: str, data: bytes, problem: Problem) -> Document:
    # The front matter still says which ID is being refused.
    header, _ = front_matter.split(mask(clean(data[: front_matter.MAX_BYTES]).decode(errors="replace"))[0])
    return Document(digest, replace(header, problems=()), "", 1, (problem,))


def _hidden_text(text: str, header: Header) -> list[Problem]:
    if text.isascii() and "\\" not in text[: front_matter.MAX_BYTES if header.values else 0]:
        return []
    # YAML escapes can spell hidden characters too, so look at what they became.
    known = [value for _, value in header.meta]
    values = [item for value in known for item in (value if isinstance(value, tuple) else [value or ""])]
    for candidate in (text, " ".join(values)):
        candidate = _FLAG_EMOJI.sub("", candidate)
        if found := _HIDDEN.search(candidate):
            message = (
                f"Hidden text: the invisible character U+{ord(found[0]):04X} can make an assistant read "
                "what a reviewer does not see. Delete it."
            )
            return [Problem("hidden-text", candidate.count("\n", 0, found.start()) + 1, message)]
    return []


def _conflicts(text: str, body_start: int) -> list[Problem]:
    if "<<<<<<<" not in text and ">>>>>>>" not in text:
        return []
    markdown = Markdown(text[body_start:])
    code = [(block.start, block.end) for block in markdown.blocks if block.is_fenced]
    for marker in _CONFLICT.finditer(text):
        offset = marker.start() - body_start
        before = bisect_right(code, (offset, len(text)))
        if not before or offset >= code[before - 1][1]:
            line = text.count("\n", 0, marker.start()) + 1
            return [Problem("conflict-markers", line, "A merge conflict is unresolved here. Finish the merge.")]
    return []

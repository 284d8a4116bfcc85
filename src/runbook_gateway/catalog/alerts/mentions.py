"""Which pages speak of an alert that has no runbook, counting those that are not served."""

import re
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from runbook_gateway.catalog.catalog import Catalog
from runbook_gateway.catalog.includes import flattened
from runbook_gateway.catalog.state import Entry
from runbook_gateway.documents.alerts.names import parts_of
from runbook_gateway.documents.document import MAX_BYTES
from runbook_gateway.documents.markdown.outline import Section
from runbook_gateway.documents.masking import masked
from runbook_gateway.ids import is_unsupported
from runbook_gateway.sources.trees import File

_NOT_TEXT = (".pdf", ".docx")
# What may stand between a name's words: DiskFull, disk-full, disk\_full, or Disk and Full on two lines.
_BETWEEN_WORDS = re.compile(r"[\W_]{0,3}")


class Mention:
    """Finds one name in texts, in any case and with any separators."""

    def __init__(self, name: str) -> None:
        self._words = parts_of(name)
        self._longest_word = max(self._words, key=len, default="")

    def offset_in(self, text: str) -> int | None:
        # The name comes from a request, so it is compared as text and never made into a pattern.
        text = text.lower() if text.isascii() else text.casefold()
        if not self._words or self._longest_word not in text:
            return None
        start = text.find(self._words[0])
        while start >= 0 and not self._stands_at(text, start):
            start = text.find(self._words[0], start + 1)
        return start if start >= 0 else None

    def _stands_at(self, text: str, start: int) -> bool:
        end = start + len(self._words[0])
        for word in self._words[1:]:
            gap = _BETWEEN_WORDS.match(text, end)
            if gap is None or not text.startswith(word, gap.end()):
                return False
            end = gap.end() + len(word)
        return not _is_latin_letter(text[start - 1 : start]) and not _is_latin_letter(text[end : end + 1])

    def shares_word_with(self, name: str) -> bool:
        return not set(self._words).isdisjoint(parts_of(name))

    def is_in(self, entry: Entry) -> bool:
        """Whether the page, its front matter or its includes have the name."""
        document = entry.document
        texts = [document.body, document.meta.title or "", document.meta.summary or "", *document.meta.tags]
        texts += [include.text for include in flattened(entry.searched_includes)]
        return self.offset_in("\n".join(texts)) is not None

    def section_in(self, entry: Entry) -> Section | None:
        offset = self.offset_in(entry.document.body)
        return None if offset is None else entry.document.outline.section_at(offset)


def _is_latin_letter(character: str) -> bool:
    return character.isascii() and character.isalnum()


class UnservedMentions(NamedTuple):
    mentioning: list[Entry]
    # Those whose text cannot be searched, such as a PDF.
    unsearched: list[Entry]


class UnservedPages:
    """The pages that are invalid, retired or in another format. Their text is read when a miss first needs it."""

    def __init__(self, catalog: Catalog) -> None:
        self._catalog = catalog
        self._texts: dict[Entry, tuple[File, str]] = {}

    def search(self, mention: Mention) -> UnservedMentions:
        """Raises GitError."""
        found = UnservedMentions([], [])
        self._read_changed([entry for entry in self._entries if not entry.document.body and self._may_search(entry)])
        for entry in self._entries:
            if not self._may_search(entry) or not (entry.document.body or entry in self._texts):
                found.unsearched.append(entry)
            elif mention.is_in(entry) or (entry in self._texts and self._is_in_file(mention, entry)):
                found.mentioning.append(entry)
        return found

    @cached_property
    def _entries(self) -> list[Entry]:
        entries = [entry for entry in self._catalog.listed if not entry.is_served]
        attachments = list(self._attachments({(entry.source, entry.path) for entry in entries}))
        return sorted(entries + attachments, key=lambda entry: entry.place)

    def _attachments(self, listed: set[object]) -> Iterator[Entry]:
        """A page in another format is not in the catalog if a runbook links to it, but it is still a page."""
        for source in self._catalog.sources:
            for file in source.files:
                is_visible = self._catalog.can_see(file.id.service) and source.settings.may_supply(file.id.service)
                if file.used_by and is_unsupported(file.path) and is_visible and (source, file.path) not in listed:
                    yield Entry(file, source, file.document.fault)

    def _may_search(self, entry: Entry) -> bool:
        # Broken front matter may have meant to keep the page from this caller.
        is_service_in_doubt = entry.fault is not None and entry.fault.kind == "front-matter"
        if is_service_in_doubt and self._catalog.visibility is not None:
            return False
        return not entry.path.lower().endswith(_NOT_TEXT)

    def _is_in_file(self, mention: Mention, entry: Entry) -> bool:
        _, text = self._texts[entry]
        return mention.offset_in(text) is not None

    def _read_changed(self, entries: list[Entry]) -> None:
        """An edit to a page that is not served need not make a new catalog, so each file's stamp is checked."""
        for source in self._catalog.sources:
            if source.tree is None:
                continue
            changed = {}
            for entry in (entry for entry in entries if entry.source is source):
                file = source.tree.file(entry.git_path)
                is_same_file = file is not None and file.real == entry.git_path
                if file and is_same_file and (entry not in self._texts or self._texts[entry][0] != file):
                    changed[entry] = file
            contents = source.tree.read(list(changed.values()), MAX_BYTES + 1)
            for (entry, file), data in zip(changed.items(), contents, strict=True):
                if isinstance(data, bytes) and len(data) <= MAX_BYTES:
                    # Without its NULs, the Latin text of a UTF-16 file can be read too.
                    self._texts[entry] = (file, masked(data.replace(b"\0", b"").decode(errors="replace")))

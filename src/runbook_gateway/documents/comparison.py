"""What changed between two documents, by structure. Serves `diff_runbook`, `diff` and citations."""

from bisect import bisect_right
from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

from runbook_gateway.documents.blocks import Markdown
from runbook_gateway.documents.commands import commands_in, is_destructive
from runbook_gateway.documents.document import Document
from runbook_gateway.documents.front_matter import FrontMatter
from runbook_gateway.documents.outline import Section
from runbook_gateway.text import one_line


@dataclass(frozen=True)
class SectionChange:
    # Empty for the text above the first heading.
    anchor: str
    change: Literal["added", "removed", "modified", "moved"]
    old_text: str
    new_text: str


@dataclass(frozen=True)
class Comparison:
    metadata: dict[str, dict[str, Any]]
    sections: list[SectionChange]
    added_commands: list[str]
    removed_commands: list[str]

    @cached_property
    def commands(self) -> dict[str, list[str]]:
        destructive = [c for c in self.added_commands + self.removed_commands if is_destructive(c)]
        return {"added": self.added_commands, "removed": self.removed_commands, "destructive": destructive}


@dataclass
class _Part:
    """A section's own text, and what it says with the layout taken out."""

    text: str
    content: list[object]


def _parts(document: Document, markdown: Markdown) -> dict[str, _Part]:
    sections = document.outline.sections
    starts = [section.start for section in sections]
    parts = [_Part(text, []) for _, text in document.parts()]
    for block in markdown.blocks:
        text = markdown.as_written(block.text)
        if block.kind in ("heading", "prose"):
            text = one_line(text)
        parts[bisect_right(starts, block.start)].content.append((block.tag, block.depth, text, block.info))
    # A reference link's destination is defined elsewhere, but matters where it is used.
    for link in document.outline.links:
        parts[bisect_right(starts, link.offset)].content.append(link.href)
    found: dict[str, _Part] = {}
    for anchor, part in zip(["", *(section.anchor for section in sections)], parts, strict=True):
        if anchor in found:
            part = _Part(found[anchor].text + part.text, found[anchor].content + part.content)
        if part.content:
            found[anchor] = part
    return found


def compare(old: Document | None, new: Document | None) -> Comparison:
    """None stands for the missing side of an added or removed runbook."""
    values: list[dict[str, Any]] = []
    parts: list[dict[str, _Part]] = []
    commands: list[Counter[str]] = []
    same_body = old and new and old.body == new.body
    for document in (old, new):
        values.append(_metadata(document))
        markdown = document.markdown() if document and not same_body else None
        parts.append(_parts(document, markdown) if document and markdown else {})
        commands.append(Counter(commands_in(markdown)) if markdown else Counter())
    metadata = {
        key: {"from": values[0].get(key), "to": values[1].get(key)}
        for key in values[0] | values[1]
        if values[0].get(key) != values[1].get(key)
    }
    before, after = commands
    return Comparison(metadata, _section_changes(*parts), list(after - before), list(before - after))


def _metadata(document: Document | None) -> dict[str, Any]:
    if document is None:
        return {}
    header = document.header
    known = {key: sorted(value) if isinstance(value, tuple) else value for key, value in header.meta if value}
    if header.meta.owner:
        known["owner"] = ", ".join(header.meta.owner)
    for key, day in (("last_reviewed", header.last_reviewed), ("stale_after", header.stale_after)):
        if day:
            known[key] = day.isoformat()
    return known | {key: value for key, value in header.values.items() if key not in FrontMatter.model_fields}


def _section_changes(old: dict[str, _Part], new: dict[str, _Part]) -> list[SectionChange]:
    from rapidfuzz.distance import Indel

    kept_before, kept_after = [a for a in old if a in new], [a for a in new if a in old]
    moved = {kept_after[edit.dest_pos] for edit in Indel.editops(kept_before, kept_after) if edit.tag == "insert"}
    changes = []
    for anchor, part in new.items():
        if anchor not in old:
            changes.append(SectionChange(anchor, "added", "", part.text))
        elif old[anchor].content != part.content:
            changes.append(SectionChange(anchor, "modified", old[anchor].text, part.text))
        elif anchor in moved:
            changes.append(SectionChange(anchor, "moved", part.text, part.text))
    return changes + [SectionChange(a, "removed", part.text, "") for a, part in old.items() if a not in new]


@dataclass(frozen=True)
class Successor:
    """What a section of one revision is in another."""

    # None if nothing took its place.
    section: Section | None
    # Whether it and its subsections differ in nothing but layout.
    is_unchanged: bool


def successor_of(section: Section, old: Document, new: Document) -> Successor:
    return Successor(new.outline.anchors.get(section.anchor), _says_the_same(old, new, section.anchor))


def _says_the_same(old: Document, new: Document, anchor: str) -> bool:
    """Whether a section with its subsections differs in nothing but layout."""
    contents = []
    for document in (old, new):
        parts = _parts(document, document.markdown())
        outer = document.outline.anchors.get(anchor)
        if outer is None:
            return False
        inside = [s.anchor for s in document.outline.sections if outer.start <= s.start < outer.end]
        contents.append([parts[name].content for name in inside])
    return contents[0] == contents[1]

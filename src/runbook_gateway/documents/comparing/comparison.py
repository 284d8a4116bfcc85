"""What changed between two documents, by structure. Serves `diff_runbook`, `diff` and citations."""

from bisect import bisect_left
from collections import Counter
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any, Literal, NamedTuple

from runbook_gateway.documents.commands.destructive import is_destructive
from runbook_gateway.documents.commands.finding import commands_in
from runbook_gateway.documents.comparing.section_matching import match_sections
from runbook_gateway.documents.comparing.section_tree import Node, SectionTree
from runbook_gateway.documents.document import Document, parse_document
from runbook_gateway.documents.header import KNOWN_KEYS
from runbook_gateway.documents.markdown.outline import Section

_NOTHING = parse_document(b"")


@dataclass(frozen=True)
class SectionChange:
    # In the new revision, or in the old one if it was removed. Empty for the text above the first heading.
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


@dataclass(frozen=True)
class Successor:
    """What a section of one revision is in another."""

    # None if nothing took its place.
    section: Section | None
    # Whether it and its subsections differ in nothing but layout.
    is_unchanged: bool


class _Side:
    """One of the two revisions."""

    def __init__(self, document: Document) -> None:
        self.document = document
        markdown = document.markdown()
        self.tree = SectionTree(document, markdown)
        self.commands = Counter(commands_in(markdown))

    def own_text(self, node: Node) -> str:
        if node.section:
            return self.document.body[node.section.start : node.section.own_end]
        sections = self.document.outline.sections
        return self.document.body[: sections[0].start if sections else None]


def compare(old: Document | None, new: Document | None) -> Comparison:
    """None stands for the missing side of an added or removed runbook."""
    metadata = _metadata_changes(_metadata(old), _metadata(new))
    if old and new and old.body == new.body:
        return Comparison(metadata, [], [], [])
    before = _Side(old or _NOTHING)
    after = _Side(new or _NOTHING)
    return Comparison(
        metadata,
        _section_changes(before, after),
        added_commands=list(after.commands - before.commands),
        removed_commands=list(before.commands - after.commands),
    )


def _metadata(document: Document | None) -> dict[str, Any]:
    if document is None:
        return {}
    header = document.header
    found: dict[str, Any] = {"status": header.meta.status}
    for key, written in header.values.items():
        value = getattr(header.meta, key) if key in KNOWN_KEYS else written
        if key == "owner":
            value = ", ".join(value)
        elif key == "status" and str(written).strip().lower() != value:
            value = written
        elif key in ("last_reviewed", "stale_after") and getattr(header, key):
            value = getattr(header, key).isoformat()
        elif isinstance(value, tuple):
            value = sorted(value)
        if value:
            found[key] = value
    return found


def _metadata_changes(old: dict[str, Any], new: dict[str, Any]) -> dict[str, dict[str, Any]]:
    return {key: {"from": old.get(key), "to": new.get(key)} for key in old | new if old.get(key) != new.get(key)}


def _anchor(node: Node) -> str:
    return node.section.anchor if node.section else ""


def _section_changes(before: _Side, after: _Side) -> list[SectionChange]:
    successors = match_sections(before.tree, after.tree)
    old_nodes = before.tree.nodes
    new_nodes = after.tree.nodes
    # The text above the first heading counts as a section where there is any.
    if before.tree.root.pieces:
        old_nodes = [before.tree.root, *old_nodes]
    if after.tree.root.pieces:
        new_nodes = [after.tree.root, *new_nodes]
    if before.tree.root.pieces and after.tree.root.pieces:
        successors = {before.tree.root: after.tree.root} | successors
    predecessors = {new: old for old, new in successors.items()}
    moved = _moved(list(successors.values()), [node for node in new_nodes if node in predecessors])

    changes = []
    for new in new_nodes:
        old = predecessors.get(new)
        if old is None:
            changes.append(SectionChange(_anchor(new), "added", "", after.own_text(new)))
        elif not old.says_the_same_as(new):
            changes.append(SectionChange(_anchor(new), "modified", before.own_text(old), after.own_text(new)))
        elif new in moved:
            changes.append(SectionChange(_anchor(new), "moved", after.own_text(new), after.own_text(new)))
    for old in old_nodes:
        if old not in successors:
            changes.append(SectionChange(_anchor(old), "removed", before.own_text(old), ""))
    return changes


def _moved(in_old_order: list[Node], in_new_order: list[Node]) -> set[Node]:
    """The fewest sections whose moving explains the new order."""
    new_places = {node: place for place, node in enumerate(in_new_order)}
    # The longest run that is still in order, by patience sorting: for each length, the run that ends earliest.
    run_ends: list[Node] = []
    previous: dict[Node, Node | None] = {}
    for node in in_old_order:
        length = bisect_left(run_ends, new_places[node], key=new_places.__getitem__)
        previous[node] = run_ends[length - 1] if length else None
        run_ends[length : length + 1] = [node]
    moved = set(in_new_order)
    stayed = run_ends[-1] if run_ends else None
    while stayed:
        moved.remove(stayed)
        stayed = previous[stayed]
    return moved


def successor_of(section: Section, old: Document, new: Document) -> Successor:
    """`section` is one of `old`, or what a citation of it covers."""
    if old.body == new.body:
        same = [other for other in new.outline.sections if other.start == section.start]
        return Successor(same[0] if same else None, is_unchanged=True)
    fates = _fates(old, new)
    fate = fates.get(section.start)
    if fate is None:
        return Successor(None, is_unchanged=False)
    covered = [fates.get(inner.start) for inner in old.outline.sections_in(section)]
    unchanged_successors = [inner.section for inner in covered if inner and inner.says_the_same]
    if len(unchanged_successors) < len(covered):
        return Successor(fate.section, is_unchanged=False)
    # Nothing may have been added to it, moved out of it, or put in another order.
    as_read = new.outline.sections_in(fate.section)
    as_cited = new.outline.sections_in(new.outline.cited(fate.section.anchor) or fate.section)
    return Successor(fate.section, is_unchanged=tuple(unchanged_successors) in (as_read, as_cited))


class _Fate(NamedTuple):
    section: Section
    # Of its own text, without its subsections.
    says_the_same: bool


# An incident cites several sections of one revision.
@lru_cache(maxsize=4)
def _fates(old: Document, new: Document) -> dict[int, _Fate]:
    """By where an old section starts."""
    fates = {}
    for before, after in match_sections(SectionTree(old, old.markdown()), SectionTree(new, new.markdown())).items():
        if before.section and after.section:
            fates[before.section.start] = _Fate(after.section, before.says_the_same_as(after))
    return fates

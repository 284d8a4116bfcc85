"""A revision's sections as a tree, each with what it says once the layout is taken out."""

import re
from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from runbook_gateway.documents.document import Document
from runbook_gateway.documents.markdown.blocks import Markdown
from runbook_gateway.documents.markdown.outline import Outline, Section
from runbook_gateway.ids import fold
from runbook_gateway.text import one_line

# "3. Drain" is still "Drain" when a step is added above it.
_STEP_NUMBER = re.compile(r"^(?:step \d+\b[ .:)–—-]*|\d+(?:\.\d+)*[.)] +|\d+(?:\.\d+)+ +)(?=\S)")


class ComparedBlock(NamedTuple):
    """One block, or the destination of one link."""

    tag: str
    depth: int
    text: str
    info: str = ""


@dataclass(eq=False)
class Node:
    # None for the root, which holds the text above the first heading.
    section: Section | None
    parent: "Node | None" = None
    children: list["Node"] = field(default_factory=list)
    heading: ComparedBlock | None = None
    pieces: list[ComparedBlock] = field(default_factory=list)
    # How much of its text and its subsections' stands nowhere else on the page.
    distinct_size: int = 0

    @property
    def title(self) -> str:
        return self.section.title if self.section else ""

    @property
    def level(self) -> int:
        return self.section.level if self.section else 0

    @cached_property
    def name(self) -> str:
        return _STEP_NUMBER.sub("", fold(one_line(self.title)))

    @cached_property
    def own_text(self) -> tuple[ComparedBlock, ...]:
        return tuple(self.pieces)

    @cached_property
    def whole_text(self) -> tuple[object, ...]:
        """With its subsections, whatever their level."""
        return self.own_text + tuple((child.name, child.whole_text) for child in self.children)

    @cached_property
    def own_words(self) -> str:
        return " ".join(piece.text for piece in self.pieces)

    @cached_property
    def whole_words(self) -> str:
        return " ".join([self.own_words, *(child.whole_words for child in self.children)])

    def says_the_same_as(self, other: "Node") -> bool:
        return self.heading == other.heading and self.pieces == other.pieces

    def ancestors(self) -> Iterator["Node"]:
        node = self.parent
        while node:
            yield node
            node = node.parent

    def with_descendants(self) -> Iterator["Node"]:
        yield self
        for child in self.children:
            yield from child.with_descendants()


class SectionTree:
    def __init__(self, document: Document, markdown: Markdown) -> None:
        outline = document.outline
        self.root = Node(None)
        # In the page's order, without the root.
        self.nodes: list[Node] = []
        self.by_name: dict[str, list[Node]] = defaultdict(list)
        parent = self.root
        for section in outline.sections:
            while parent.parent and parent.level >= section.level:
                parent = parent.parent
            node = Node(section, parent)
            parent.children.append(node)
            self.nodes.append(node)
            self.by_name[node.name].append(node)
            parent = node
        self._starts = [section.start for section in outline.sections]
        self._fill(outline, markdown)
        self._holders = self._weigh_distinct_blocks()

    @property
    def title(self) -> Node | None:
        """The page's only # heading, if everything else stands under it."""
        top = self.root.children
        return top[0] if len(top) == 1 and top[0].level == 1 else None

    def node_at(self, offset: int) -> Node:
        sections_above = bisect_right(self._starts, offset)
        return self.nodes[sections_above - 1] if sections_above else self.root

    def distinct_blocks_under(self, outer: Node) -> Iterator[str]:
        """The texts that the page has only here."""
        for node in outer.with_descendants():
            for text in _texts_of(node):
                if text in self._holders:
                    yield text

    def holders_of(self, text: str) -> list[Node]:
        """The one section with this text, and those above it."""
        node = self._holders.get(text)
        return [node, *node.ancestors()] if node else []

    def _fill(self, outline: Outline, markdown: Markdown) -> None:
        for block in markdown.blocks:
            text = block.written if block.kind in ("code", "html") else one_line(block.written)
            # The last block of a file may lack its line end.
            piece = ComparedBlock(block.tag, block.depth, text.rstrip("\n"), block.info)
            node = self.node_at(block.start)
            if block.kind == "heading":
                node.heading = piece
            else:
                node.pieces.append(piece)
        # A reference link's destination is defined elsewhere, but matters where it is used.
        for link in outline.links:
            self.node_at(link.offset).pieces.append(ComparedBlock("a", 0, "", link.href))

    def _weigh_distinct_blocks(self) -> dict[str, Node]:
        counts = Counter(text for node in self.nodes for text in _texts_of(node))
        holders = {}
        for node in self.nodes:
            for text in _texts_of(node):
                if counts[text] == 1:
                    holders[text] = node
                    for holder in (node, *node.ancestors()):
                        holder.distinct_size += len(text)
        return holders


def _texts_of(node: Node) -> list[str]:
    return [piece.text for piece in node.pieces if piece.text]

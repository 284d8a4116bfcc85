"""Which section of one revision is which section of another.

An anchor such as `fix-1` is only a position. Here a section is known by its heading, the headings above it and its
text. Where the evidence is thin a section gets no partner, which is safer than another alert's steps.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable
from typing import NamedTuple

from runbook_gateway.documents.comparing.section_likeness import (
    ALERT_NAME,
    GENERIC_TITLES,
    clearly_closest,
    describe_the_same,
    is_alert,
)
from runbook_gateway.documents.comparing.section_tree import Node, SectionTree

# Comparing each with each is quadratic, so it is kept for a few at a time.
_MAX_COMPARED = 20
_Key = Callable[[Node], Hashable]


class _Lead(NamedTuple):
    """What a section follows on its own level. With `## DiskFull` and then `## Fix`, the first acts as a parent."""

    alert: str | None = None
    # On a page whose headings are not spelt like alerts, the last one that means something by itself.
    heading: str | None = None


def match_sections(old: SectionTree, new: SectionTree) -> dict[Node, Node]:
    """For each old section that lives on, what it has become."""
    return _Matcher(old, new).run()


class _Matcher:
    def __init__(self, old: SectionTree, new: SectionTree) -> None:
        self._old = old
        self._new = new
        # In both directions.
        self._partner: dict[Node, Node] = {}

    def run(self) -> dict[Node, Node]:
        self._pair(self._old.root, self._new.root)
        for node in self._old.nodes:
            if node not in self._partner:
                self._find_moved_or_renamed(node)
        self._pair_page_titles()
        self._pair_regrouped()
        return {node: self._partner[node] for node in self._old.nodes if node in self._partner}

    def _pair(self, old: Node, new: Node) -> None:
        self._partner[old] = new
        self._partner[new] = old
        self._pair_children(old.children, new.children)

    def _unpaired(self, nodes: Iterable[Node]) -> list[Node]:
        return [node for node in nodes if node not in self._partner]

    def _is_generic(self, node: Node) -> bool:
        is_repeated = max(len(tree.by_name.get(node.name, ())) for tree in (self._old, self._new)) > 1
        return is_repeated or node.name in GENERIC_TITLES

    # Under the same parent, the same heading is the same section.

    def _pair_children(self, old: list[Node], new: list[Node]) -> None:
        if not old or not new:
            return
        leads = self._leads(old) | self._leads(new)
        new_by_name = _grouped(new, lambda node: node.name)
        for name, olds in _grouped(old, lambda node: node.name).items():
            news = new_by_name.get(name, [])
            if len(olds) == len(news) == 1:
                self._pair_namesakes(olds[0], news[0], leads)
            elif news:
                self._pair_repeats(olds, news, leads)

    def _leads(self, siblings: list[Node]) -> dict[Node, _Lead]:
        alert_count = sum(map(is_alert, siblings))
        leads = {}
        lead = _Lead()
        for node in siblings:
            if is_alert(node):
                leads[node] = _Lead()
                lead = _Lead(alert=node.name)
                continue
            leads[node] = lead
            if alert_count <= 1 and not self._is_generic(node):
                lead = lead._replace(heading=node.name)
        return leads

    def _pair_namesakes(self, old: Node, new: Node, leads: dict[Node, _Lead]) -> None:
        alerts = {leads[old].alert, leads[new].alert}
        follow_different_alerts = len(alerts) == 2 and None not in alerts
        # A closing section follows whichever alert is last, so with the same text it is the same section.
        if follow_different_alerts and old.whole_text != new.whole_text:
            return
        if old not in self._partner and new not in self._partner:
            self._pair(old, new)

    def _pair_repeats(self, olds: list[Node], news: list[Node], leads: dict[Node, _Lead]) -> None:
        # The same text in the same place, in order; then a text that only one of them has, wherever it went.
        new_by_text = _grouped(news, lambda node: (leads[node], node.whole_text))
        for key, same in _grouped(olds, lambda node: (leads[node], node.whole_text)).items():
            for old, new in zip(self._unpaired(same), self._unpaired(new_by_text.get(key, [])), strict=False):
                self._pair(old, new)
        self._pair_unique(olds, news, lambda node: node.whole_text)

        new_by_lead = _grouped(news, leads.get)
        for lead, led in _grouped(olds, leads.get).items():
            self._pair_edited(led, new_by_lead.get(lead, []))

    def _pair_edited(self, olds: list[Node], news: list[Node]) -> None:
        self._pair_unique(olds, news, lambda node: node.own_text or node)
        self._pair_most_similar(self._unpaired(olds), self._unpaired(news))
        # What is left was rewritten in place, if it stands alone between the same neighbours.
        neighbours = self._neighbours(olds, lambda node: node) | self._neighbours(news, self._partner.get)
        self._pair_unique(self._unpaired(olds), self._unpaired(news), neighbours.get)

    def _neighbours(self, nodes: list[Node], as_old: Callable[[Node], Node | None]) -> dict[Node, Hashable]:
        """For each unpaired node, the paired ones before and after it."""
        found: dict[Node, Hashable] = {}
        before = None
        waiting: list[Node] = []
        for node in nodes:
            if node in self._partner:
                found |= dict.fromkeys(waiting, (before, as_old(node)))
                before = as_old(node)
                waiting = []
            else:
                waiting.append(node)
        return found | dict.fromkeys(waiting, (before, None))

    def _pair_unique(self, olds: list[Node], news: list[Node], key: _Key) -> None:
        new_by_key = _grouped(news, key)
        for value, same in _grouped(olds, key).items():
            others = new_by_key.get(value, [])
            if len(same) == len(others) == 1 and len(self._unpaired(same + others)) == 2:
                self._pair(same[0], others[0])

    def _pair_most_similar(self, olds: list[Node], news: list[Node]) -> None:
        if max(len(olds), len(news)) > _MAX_COMPARED:
            return
        for old in olds:
            new = clearly_closest(old, news)
            if new and new not in self._partner and clearly_closest(new, olds) is old:
                self._pair(old, new)

    # Elsewhere, or under another heading, it takes the text to show that it is the same section.

    def _find_moved_or_renamed(self, old: Node) -> None:
        if not self._is_generic(old):
            for new in self._unpaired(self._new.by_name.get(old.name, [])):
                if self._was_moved(old, new):
                    self._pair(old, new)
                    return
        candidates = [new for new in self._sharing_most_text(old) if self._may_be_renamed(old, new)]
        if candidates:
            self._pair(old, min(candidates, key=lambda new: abs(new.level - old.level)))

    def _was_moved(self, old: Node, new: Node) -> bool:
        if ALERT_NAME.search(old.title):
            return True
        if self._are_under_rivals(old, new):
            return False
        has_no_text = not old.whole_text and not new.whole_text
        return has_no_text or new in self._sharing_most_text(old)

    def _are_under_rivals(self, old: Node, new: Node) -> bool:
        """Under two alerts, or under one section that is gone and one that is new, even the same words differ."""
        if old.parent in (self._old.root, self._old.title) or new.parent in (self._new.root, self._new.title):
            return False
        parents = [node.parent for node in (old, new) if node.parent]
        if self._partner.get(parents[0]) is parents[1]:
            return False
        return all(map(is_alert, parents)) or self._unpaired(parents) == parents

    def _sharing_most_text(self, old: Node) -> list[Node]:
        """Unpaired sections that share over half of each one's own blocks. Boilerplate does not count."""
        shared: Counter[Node] = Counter()
        for text in self._old.distinct_blocks_under(old):
            for new in self._new.holders_of(text):
                shared[new] += len(text)
        found = []
        for new, size in shared.most_common():
            if new not in self._partner and 2 * size > max(old.distinct_size, new.distinct_size):
                found.append(new)
        return found

    def _may_be_renamed(self, old: Node, new: Node) -> bool:
        # A section whose heading lives on elsewhere was not renamed to it: its text was moved.
        if not self._is_generic(new) and new.name in self._old.by_name:
            return False
        if bool(old.children) != bool(new.children) and old.own_text != new.own_text:
            return False
        if old.children and not describe_the_same(old, new):
            return False
        has_same_parent = old.parent is not None and self._partner.get(old.parent) is new.parent
        if self._is_generic(old) or self._is_generic(new):
            return has_same_parent and old.name != new.name
        return has_same_parent or bool(old.children)

    def _pair_page_titles(self) -> None:
        """A page's only # heading can be reworded, added or dropped without changing what is under it."""
        old, new = self._old.title, self._new.title
        if old in self._partner or new in self._partner:
            return
        if old and new:
            self._pair(old, new)
        elif old or new:
            self._pair_children((old or self._old.root).children, (new or self._new.root).children)

    def _pair_regrouped(self) -> None:
        """A heading was put between a section and its parent, or taken from between them."""

        def place(node: Node) -> Hashable:
            ancestor = next(outer for outer in node.ancestors() if outer in self._partner)
            return node.name, frozenset((ancestor, self._partner[ancestor]))

        news = _grouped(self._unpaired(self._new.nodes), place)
        for key, olds in _grouped(self._unpaired(self._old.nodes), place).items():
            if len(olds) != 1 or len(news.get(key, [])) != 1:
                continue
            old, new = olds[0], news[key][0]
            is_regrouped = (old.parent in self._partner) != (new.parent in self._partner)
            if is_regrouped and len(self._unpaired([old, new])) == 2 and clearly_closest(old, [new]):
                self._pair(old, new)


def _grouped(nodes: Iterable[Node], key: _Key) -> dict[Hashable, list[Node]]:
    groups = defaultdict(list)
    for node in nodes:
        groups[key(node)].append(node)
    return dict(groups)

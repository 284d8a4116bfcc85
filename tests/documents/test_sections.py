"""Knowing a section across revisions."""

import pytest

from runbook_gateway.documents.comparing.comparison import compare, successor_of
from runbook_gateway.documents.document import parse_document

DISK = "## DiskFull\nThe volume is nearly full.\n### Fix\nDelete the old archives from the volume.\n"
CACHE = "## CacheCold\nFew requests hit.\n### Fix\nWarm the cache from the replica.\n"
QUEUE = "## QueueStuck\nNothing is consumed.\n### Fix\nRestart each of the workers.\n"


def same_steps(*alerts):
    return "".join(f"## {alert}\n### Fix\nRestart the pod.\n" for alert in alerts)


def flat(text):
    return text.replace("###", "##")


def fate(old, new, anchor):
    before, after = parse_document(old.encode()), parse_document(new.encode())
    successor = successor_of(before.outline.section(anchor), before, after)
    return successor.section and successor.section.anchor, successor.is_unchanged


def changes(old, new):
    comparison = compare(parse_document(old.encode()), parse_document(new.encode()))
    return [(change.change, change.anchor) for change in comparison.sections]


def test_an_alert_added_above_leaves_the_others_as_they_were(repo):
    first = repo.commit({"a.md": DISK + CACHE})
    cited = repo.read("a", section="fix-1")["citation"]
    repo.commit({"a.md": QUEUE + DISK + CACHE})
    checked = repo.verify(cited)
    assert checked["status"] == "section_unchanged"
    assert checked["current_citation"] == repo.read("a")["citation"] + "#fix-2"
    listed = repo.ask("diff_runbook", service="a", from_revision=first)["sections"]
    assert listed == [{"anchor": "queuestuck", "change": "added"}, {"anchor": "fix", "change": "added"}]


UNCHANGED = {
    "reordered": (DISK + CACHE, CACHE + DISK, "fix", "fix-1"),
    "parent renamed": (DISK + CACHE, QUEUE + DISK.replace("DiskFull", "VolumeLow") + CACHE, "fix", "fix-1"),
    "parent moved": (f"# A\n{DISK}# B\n{CACHE}", f"# A\n# B\n{CACHE}{DISK}", "fix", "fix-1"),
    "page retitled": ("# A\n" + same_steps("XUp", "YUp"), "# B\n" + same_steps("YUp"), "fix-1", "fix"),
    "page title added": ("## Fix\na\n", "# A\n## Fix\na\n", "fix", "fix"),
    "same steps": (same_steps("ADown", "BDown"), same_steps("CDown", "BDown", "ADown"), "fix", "fix-2"),
    "one level": (flat(DISK + CACHE), flat(QUEUE + DISK + CACHE), "fix-1", "fix-2"),
    "one level, same steps": (flat(same_steps("A", "B")), flat(same_steps("B")), "fix-1", "fix"),
    "repeats": ("## Step\na\n## Step\nb\n", "## Step\nc\n## Step\na\n## Step\nb\n", "step-1", "step-2"),
    "closing section": (DISK + "## Escalation\na\n", DISK + CACHE + "## Escalation\na\n", "escalation", "escalation"),
    "heading between": ("# A\n### Fix\na\n", "# A\n## Later\n### Fix\na\n", "fix", "fix"),
}


@pytest.mark.parametrize("case", UNCHANGED)
def test_an_untouched_section_is_found_where_it_now_is(case):
    old, new, cited, now = UNCHANGED[case]
    assert fate(old, new, cited) == (now, True)


CHANGED = {
    "rewritten": (DISK + CACHE, QUEUE + DISK.replace("Delete the old archives from", "Grow") + CACHE, "fix", "fix-1"),
    "renamed": (DISK + CACHE, DISK.replace("Fix", "Remedy") + CACHE, "fix", "remedy"),
    "deeper": (DISK + CACHE, "## All\n" + (CACHE + DISK).replace("## ", "### "), "fix", "fix-1"),
    "renumbered": ("## 1. Drain\na\n", "## 1. Warn\nb\n## 2. Drain\nc\n", "1-drain", "2-drain"),
    "one level": (flat(DISK + CACHE), flat(QUEUE + DISK.replace("Delete", "Move") + CACHE), "fix", "fix-1"),
    "repeat in place": ("## Step\na\n## Step\nb\n", "## Step\nc\n## Step\na\n## Step\nd\n", "step-1", "step-2"),
    "subsection added": (DISK, DISK + "### Undo\nRestore them.\n", "diskfull", "diskfull"),
    "subsection removed": (DISK + "### Undo\nRestore them.\n", DISK, "diskfull", "diskfull"),
    "subsections swapped": ("# A\n## B\nb\n## C\nc\n", "# A\n## C\nc\n## B\nb\n", "a", "a"),
}


@pytest.mark.parametrize("case", CHANGED)
def test_a_changed_section_names_its_successor(case):
    old, new, cited, now = CHANGED[case]
    assert fate(old, new, cited) == (now, False)


GONE = {
    "deleted": (DISK + CACHE, CACHE),
    "replaced": (DISK + CACHE, QUEUE + CACHE),
    "the only alert replaced": (DISK, QUEUE),
    "same steps remain": (same_steps("DiskFull", "CacheCold"), same_steps("CacheCold", "QueueStuck")),
    "same steps arrive": (same_steps("DiskFull") + CACHE, same_steps("QueueStuck") + CACHE),
    "steps given to another": (DISK + "## CacheCold\n", "## DiskFull\n## CacheCold\n" + DISK[DISK.index("###") :]),
    "one level": (flat(DISK + CACHE), flat(QUEUE + CACHE)),
    "one level, the only alert": (flat(DISK), flat(QUEUE)),
}


@pytest.mark.parametrize("case", GONE)
def test_no_reader_is_sent_to_another_alerts_steps(case):
    assert fate(*GONE[case], "fix") == (None, False)


def test_a_heading_of_the_teams_own_does_not_cross_between_alerts_either():
    step = "### Whom to wake\nThe storage team.\n"
    assert fate(DISK + step, QUEUE + step, "whom-to-wake") == (None, False)


def test_a_diff_names_only_what_was_touched():
    assert changes(QUEUE + DISK + CACHE, DISK + CACHE) == [("removed", "queuestuck"), ("removed", "fix")]
    assert changes(DISK + CACHE, DISK.replace("DiskFull", "DiskLow") + CACHE) == [("modified", "disklow")]
    assert changes(DISK + CACHE + QUEUE, QUEUE + DISK + CACHE) == [("moved", "queuestuck"), ("moved", "fix")]

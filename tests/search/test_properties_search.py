"""What holds of every search: hidden runbooks leave no trace, and a reading is what its citation names."""

import os
import tempfile
from pathlib import Path
from unittest import mock

from hypothesis import given, settings
from hypothesis import strategies as st
from support import Folder, ask, page

from runbook_gateway.ids import Citation
from runbook_gateway.tools.read_runbook import read_citation

WORDS = [
    "disk",
    "disks",
    "dsik",
    "full",
    "rotate",
    "rotating",
    "rotatnig",
    "DiskFull",
    "disk_full",
    "03:12:07",
    "the",
    "磁盘",
    "\n\n## Fix",
]
texts = st.lists(st.sampled_from(WORDS), min_size=1, max_size=8).map(" ".join)
pages = st.builds(page, st.sampled_from(["Disk", "Keys"]), texts)


def catalogs(service):
    return st.dictionaries(st.sampled_from([f"{service}/{name}.md" for name in "abcd"]), pages, min_size=1)


@settings(max_examples=settings.default.max_examples // 3)
@given(catalogs("open"), catalogs("open"), catalogs("hidden"), texts, st.lists(texts, max_size=2))
def test_neither_hidden_runbooks_nor_earlier_ones_leave_a_trace(earlier, visible, hidden, query, also):
    with tempfile.TemporaryDirectory() as scratch, mock.patch.dict(os.environ, XDG_CACHE_HOME=scratch):
        shared = Folder(Path(scratch, "shared")).write(earlier | hidden)
        shared.ask("search_runbooks", query="disk")
        shared.write(dict.fromkeys(earlier) | visible)
        fresh = Folder(Path(scratch, "fresh")).write(visible)

        found = ask(shared.view("open"), "search_runbooks", query=query, also=also)
        assert found == fresh.ask("search_runbooks", query=query, also=also)


LINE = "FATAL: the walrus refused 12 of its herrings"
TITLES = ["Step 1", "Step 2", "3. Go on", "Symptoms", "Fix", "Prerequisites", "Related", "Feed it"]
headings = st.builds("{} {}".format, st.sampled_from(["#", "##", "###"]), st.sampled_from(TITLES))
prose = st.sampled_from([5, 100, 900]).map(lambda count: "Take care. " * count)
blocks = st.lists(headings | prose | st.sampled_from(["```sh\nopsctl run\n```", "1. Wait."]), max_size=12)


@given(blocks, blocks)
def test_a_reading_shows_the_pasted_line_and_lies_within_its_citation(before, after):
    body = "\n\n".join([*before, f"```\n{LINE}\n```", *after])
    with tempfile.TemporaryDirectory() as scratch, mock.patch.dict(os.environ, XDG_CACHE_HOME=scratch):
        view = Folder(Path(scratch, "project")).write({"a.md": body}).view()
        reading = ask(view, "search_runbooks", query=f"03:12:07 pool-7 {LINE.replace('12', '40')}")["reading"]
        cited = read_citation(view, Citation.parse(reading["citation"]))["text"]
        assert LINE in reading["text"]
        assert len(reading["text"]) <= 20_000
        assert len(reading["preamble"] or "") <= 600
        assert (reading["preamble"] or "") in body

        text = reading["text"]
        while reading["next_cursor"]:
            reading = ask(view, "read_runbook", service="a", cursor=reading["next_cursor"])
            text += reading["text"]
        assert text in cited

"""However the shared index came to be, a caller gets what a fresh index of only their runbooks would give."""

import os
import tempfile
from pathlib import Path
from unittest import mock

from hypothesis import given, settings
from hypothesis import strategies as st
from support import Folder, ask, page

WORDS = ["disk", "disks", "dsik", "full", "rotate", "rotating", "rotatnig", "DiskFull", "the", "磁盘", "\n\n## Fix"]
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

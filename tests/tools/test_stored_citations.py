"""Citations that version 0.1.0 gave, each with the words that it gave them for."""

import json

import pytest
from support import PROJECT, ask

STORED = json.loads((PROJECT / "tests/stored/citations-0.1.0.json").read_text())
# These files are invalid today, and their citations open once they are mended.
MENDED = {
    "stacked.md": ("---\n\n---\n", ""),
    "markers.md": ("\n<<<<<<< HEAD\nours\n=======\ntheirs\n>>>>>>> other", ""),
}


def without_front_matter(text):
    """Version 0.1.0 served front matter that it did not recognise as part of the text."""
    for end in ("+++\n", "---\n"):
        text = text.rpartition(end)[2]
    return text.strip()


def assert_all_open(repo, citations):
    for citation, text in citations.items():
        if not without_front_matter(text):
            continue
        assert without_front_matter(repo.verify(citation)["text"]) == without_front_matter(text), citation
        shown = json.loads(repo.cli("show", citation, "--json").stdout)
        assert without_front_matter(shown["text"]) == without_front_matter(text), citation


@pytest.mark.parametrize("path", STORED)
def test_they_name_the_same_words_now_and_after_an_edit(repo, path):
    content = STORED[path]["content"]
    repo.commit({path: content})
    if path in MENDED:
        [citation, *_] = STORED[path]["citations"]
        assert repo.verify(citation)["error"] == "runbook_invalid"
        content = content.replace(*MENDED[path])
    else:
        assert_all_open(repo, STORED[path]["citations"])
    repo.commit({path: content + "\n## Later\n\nMore.\n"})
    assert_all_open(repo, STORED[path]["citations"])


@pytest.mark.parametrize("path, opens_with_access_rules", [("markers.md", True), ("stacked.md", False)])
def test_a_revision_that_is_invalid_today_opens_only_with_a_warning(repo, path, opens_with_access_rules):
    content = STORED[path]["content"]
    [citation, *_] = STORED[path]["citations"]
    repo.commit({path: content})
    repo.commit({path: content.replace(*MENDED[path])})
    checked = repo.verify(citation)
    assert checked["status"] == "superseded"
    assert "must not be followed" in checked["warnings"][0]
    restricted = ask(repo.view(path.removesuffix(".md")), "verify_citation", citation=citation)
    assert ("text" in restricted) == opens_with_access_rules

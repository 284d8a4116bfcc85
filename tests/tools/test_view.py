"""What every answer takes from the caller's view."""

import pytest
from support import ask, page

from runbook_gateway.tools.view import TITLE_CHARS


def test_a_hit_names_its_runbook_file_and_section(folder):
    folder.write({"db/a.md": page("Long " * 100, "## Fix\n\nWake the kraken.")})
    [hit] = folder.ask("search_runbooks", query="kraken")["results"]
    assert (hit["service"], hit["runbook"], hit["path"], hit["section"]) == ("db", "a", "db/a.md", "fix")
    assert hit["citation"] == folder.read("db", section="fix")["citation"]
    assert len(hit["title"]) <= TITLE_CHARS


def test_a_hit_above_the_first_heading_cites_the_whole_runbook(folder):
    [hit] = folder.write({"a.md": "Wake the kraken.\n"}).ask("search_runbooks", query="kraken")["results"]
    assert (hit["section"], hit["citation"]) == (None, folder.read("a")["citation"])


def test_sources_that_a_caller_cannot_tell_apart_give_one_warning(folder):
    remotes = [{"name": name, "git": f"file:///nowhere/{name}"} for name in ("one", "two")]
    folder.configure(sources=[{"path": "runbooks"}, *remotes])
    folder.write({"a.md": page("A")})
    assert len(folder.ask("list_runbooks")["warnings"]) == 2
    restricted = ask(folder.view("a"), "list_runbooks")
    assert restricted["warnings"] == ["This answer is partial. A source of runbooks could not be read."]


def test_a_list_from_the_last_good_catalog_says_so(repo):
    repo.commit({"a.md": page("A")})
    runtime = repo.runtime()
    (repo.root / ".git/index").write_bytes(b"")
    repo.write({"b.md": page("B")})
    runtime.reload()
    [warning] = ask(runtime.snapshot.view(), "list_runbooks")["warnings"]
    assert warning.startswith("This answer may be out of date")


def test_an_old_revision_that_was_invalid_is_refused_with_its_cause(repo):
    first = repo.commit({"a.md": page("A", "Hidden \u202e text.")})
    repo.commit({"a.md": page("A")})
    refusal = repo.read("a", revision=first)
    assert refusal["error"] == "runbook_invalid"
    assert "runbooks/a.md" in refusal["message"]


@pytest.mark.parametrize("visible", [[], ["a"]])
def test_gits_own_words_reach_only_those_who_read_everything(repo, visible):
    repo.commit({"a.md": page("A")})
    repo.commit({"a.md": page("A", "Newer.")})
    view = repo.view(*visible)
    ask(view, "read_runbook", service="a")
    (repo.root / ".git").rename(repo.root / "gone")
    refusal = ask(view, "runbook_history", service="a")
    assert refusal["error"] == "history_unavailable"
    assert ("Git failed" in refusal["message"]) == bool(visible)

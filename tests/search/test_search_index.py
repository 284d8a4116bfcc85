"""The one index behind every caller's searches, and its cache."""

import os
import pty
import subprocess
import sys
import threading
import time
import zipfile
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from support import COMMAND, FORGE_TOKEN, Folder, ask, page

from runbook_gateway.search import indexer, passages, store
from runbook_gateway.settings import cache_folder
from runbook_gateway.tools.search_runbooks import TOOL
from runbook_gateway.tools.tool import Cost

FILES = {
    "db.md": page("Disk full", "Grow the volume."),
    "tls.md": page("Certificate expiry", "Renew it."),
    "web.md": page("Slow pages", "Warm the cache."),
}


@pytest.fixture
def analysed(monkeypatch):
    """The IDs of the runbooks that have been indexed, as opposed to taken from the cache."""
    ids = []
    analyse = passages.Analyser.analyse

    def recording(analyser, entry):
        ids.append(str(entry.id))
        return analyse(analyser, entry)

    monkeypatch.setattr(passages.Analyser, "analyse", recording)
    return ids


def search(folder, query="disk full"):
    return folder.ask("search_runbooks", query=query)


def cache_files():
    return list((cache_folder() / "search").iterdir())


def cost(view, query="disk"):
    return TOOL.cost(view, TOOL.arguments.parse({"query": query}))


def test_all_callers_share_one_index(folder, analysed):
    snapshot = folder.write(FILES).runtime().snapshot
    for service in ("db", "tls", "web"):
        ask(snapshot.view(frozenset([service])), "search_runbooks", query="disk")
    assert analysed == ["db", "tls", "web"]


def test_a_hidden_spelling_repairs_no_typo(folder):
    folder.write({"open.md": page("Open", "Rotate it."), "secret.md": page("Secret", "Rotating.")})
    assert len(search(folder, "rotatnig")["results"]) == 2
    assert ask(folder.view("open"), "search_runbooks", query="rotatnig")["results"] == []


def test_rarity_is_counted_over_the_callers_own_runbooks(folder, tmp_path):
    """To this caller `walrus` is rare and `narwhal` common. With the hidden runbooks, it is the other way round."""
    visible = {"open/a.md": page("A", "Feed the walrus."), "open/b.md": page("B", "Feed the narwhal.")}
    visible |= {f"open/c{number}.md": page("C", f"Count a narwhal in pool {number}.") for number in range(3)}
    folder.write(visible | {f"secret/{number}.md": page("D", f"Walrus {number}.") for number in range(300)})
    alone = Folder(tmp_path / "alone").write(visible)
    assert search(folder, "walrus narwhal")["results"][0]["runbook"] != "a"
    assert search(alone, "walrus narwhal")["results"][0]["runbook"] == "a"
    # The words that no runbook has weigh more, the more passages there are. That moves the bars of `match`.
    for count in range(12):
        query = "walrus narwhal " + " ".join("x" * length for length in range(2, 2 + count))
        assert ask(folder.view("open"), "search_runbooks", query=query) == search(alone, query)


@pytest.mark.parametrize("query", ["03:12:07 web-1 could not acquire the ledger lock", "--skip-ledger-lock"])
def test_a_hidden_runbook_with_the_same_words_is_no_rival(folder, tmp_path, query):
    text = "If it says `could not acquire the ledger lock`, pass `--skip-ledger-lock`."
    folder.write({"open.md": page("Open", text), "hidden.md": page("Hidden", text), "invalid.md": ""})
    alone = Folder(tmp_path / "alone").write({"open.md": page("Open", text)})
    assert search(folder, query)["reading"] is None
    found = ask(folder.view("open"), "search_runbooks", query=query)
    assert found["reading"]["service"] == "open"
    assert found == search(alone, query)


def test_a_file_that_many_pages_include_is_analysed_once(repo, monkeypatch):
    pages = {f"{name}.md": page(name, '--8<-- "shared.sh"') for name in "abc"}
    repo.commit(pages | {"../shared.sh": "feed the walrus\n"})
    split = []
    words_of = passages.words_of
    monkeypatch.setattr(passages, "words_of", lambda text: split.append(text) or words_of(text))
    assert len(search(repo, "walrus")["results"]) == 3
    assert sum("walrus" in text for text in split) == 1


def test_a_caller_who_may_read_nothing_misses_every_word(folder):
    result = ask(folder.write(FILES).view("other"), "search_runbooks", query="disk full", also=["volume"])
    assert result["results"] == []
    assert result["missing_words"] == ["disk", "full"]


def test_a_restart_indexes_only_what_changed(folder, analysed):
    search(folder.write(FILES))
    analysed.clear()
    folder.write({"tls.md": page("Keys", "Rotate them.")})
    folder.move("web.md", "site.md")
    assert search(folder, "site")["results"][0]["service"] == "site"
    assert analysed == ["site", "tls"]


def test_a_restart_sees_that_only_an_include_changed(repo):
    repo.commit({"a.md": page("A", '--8<-- "check.sh"'), "../check.sh": "walrus\n"})
    assert search(repo, "walrus")["results"]
    repo.commit({"../check.sh": "narwhal\n"})
    assert search(repo, "walrus narwhal")["missing_words"] == ["walrus"]


def test_the_cache_holds_no_credential_query_or_deleted_word(folder):
    search(folder.write({"a.md": page("Walrus", f"Use {FORGE_TOKEN}."), "b.md": page("Narwhal")}))
    search(folder.write({"b.md": None}), "kraken")
    [file] = cache_files()
    stored = file.read_bytes().lower()
    assert b"walrus" in stored
    assert FORGE_TOKEN[4:20].lower().encode() not in stored
    assert b"kraken" not in stored
    assert b"narwhal" not in stored
    assert file.stat().st_mode & 0o077 == 0


def test_a_cache_from_other_code_is_replaced(folder, analysed, monkeypatch):
    search(folder.write(FILES))
    analysed.clear()
    monkeypatch.setattr(indexer, "_code_version", lambda: "another")
    search(folder)
    assert len(analysed) == len(FILES)
    assert len(cache_files()) == 1


def test_a_cache_of_another_user_is_not_trusted(folder, analysed, monkeypatch):
    search(folder.write(FILES))
    analysed.clear()
    monkeypatch.setattr(os, "getuid", lambda: 54321)
    search(folder)
    assert len(analysed) == len(FILES)


def test_a_damaged_cache_costs_only_time(folder):
    expected = search(folder.write(FILES))
    [file] = cache_files()
    whole = file.read_bytes()
    damaged = [b"", whole[: len(whole) // 2], bytes(len(whole))]
    for place in range(0, len(whole), len(whole) // 25):
        damaged.append(whole[:place] + bytes([whole[place] ^ 0xFF]) + whole[place + 1 :])
    for data in damaged:
        file.write_bytes(data)
        assert search(folder) == expected


def test_a_cache_that_cannot_be_written_costs_only_time(folder, tmp_path, monkeypatch):
    expected = search(folder.write(FILES))
    (tmp_path / "a-file").touch()
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "a-file"))
    assert search(folder) == expected


def test_the_cache_keeps_to_its_size_by_dropping_the_oldest(tmp_path, monkeypatch):
    search(Folder(tmp_path / "first").write(FILES))
    [oldest] = cache_files()
    os.utime(oldest, (time.time() - 60,) * 2)
    monkeypatch.setattr(store, "MAX_FOLDER_BYTES", oldest.stat().st_size * 2)
    for name in ("second", "third"):
        search(Folder(tmp_path / name).write(FILES))
    assert len(cache_files()) == 2
    assert not oldest.exists()


def test_a_cache_that_nobody_uses_is_deleted(tmp_path):
    search(Folder(tmp_path / "first").write(FILES))
    [unused] = cache_files()
    os.utime(unused, (0, 0))
    search(Folder(tmp_path / "second").write(FILES))
    assert not unused.exists()


def test_stored_objects_are_never_loaded(folder):
    file = store.ArrayFile("test", folder.write(FILES).view().catalog, "1")
    file.write({"numbers": np.arange(3)})
    assert file.read(["numbers"])["numbers"].tolist() == [0, 1, 2]
    [path] = cache_files()
    with zipfile.ZipFile(path, "w") as archive:
        archive.comment = b"1"
        archive.writestr("numbers.dtype", "O")
        archive.writestr("numbers", bytes(8))
    assert file.read(["numbers"]) is None


def test_a_search_runs_inline_only_when_it_has_nothing_to_wait_for(folder):
    snapshot = folder.write(FILES).runtime().snapshot
    view = snapshot.view()
    assert cost(view) is Cost.SEARCH
    view.searcher.build_index(view.catalog, lambda: None)
    # A strong hit's reading would wait for the Git log.
    assert cost(view) is Cost.SEARCH
    snapshot.is_ready.set()
    assert cost(view) is Cost.INLINE
    assert cost(view, "disk " * 1000) is Cost.SEARCH

    snapshot = folder.runtime().snapshot
    snapshot.is_ready.set()
    restarted = snapshot.view()
    restarted.searcher.build_index(restarted.catalog, lambda: None)
    # Its index came from the cache, so its pages are still to be parsed.
    assert cost(restarted) is Cost.SEARCH


def test_an_inline_search_does_not_wait_for_a_build_that_starts_after_it_was_cleared(folder):
    runtime = folder.write(FILES).runtime()
    runtime.snapshot.is_ready.set()
    old = runtime.snapshot.view()
    runtime.searcher.build_index(old.catalog, lambda: None)
    assert cost(old) is Cost.INLINE

    new_catalog = folder.write({"new.md": page("Disk")}).view().catalog
    is_building = threading.Event()
    may_finish = threading.Event()

    def pause():
        is_building.set()
        may_finish.wait()

    with ThreadPoolExecutor() as threads:
        threads.submit(runtime.searcher.build_index, new_catalog, pause)
        try:
            assert is_building.wait(30)
            result = threads.submit(ask, old, "search_runbooks", query="disk").result(timeout=10)
        finally:
            may_finish.set()
    assert [hit["service"] for hit in result["results"]] == ["db"]


def test_a_build_that_is_given_up_leaves_no_half_index(folder):
    view = folder.write(FILES).view()
    allowed_pauses = [1, 2]
    with pytest.raises(IndexError):
        view.searcher.build_index(view.catalog, allowed_pauses.pop)
    assert ask(view, "search_runbooks", query="slow")["results"][0]["service"] == "web"


def test_a_terminal_sees_the_progress_of_a_long_first_build_only(folder):
    def shown_in_terminal():
        terminal, device = pty.openpty()
        with open(terminal, "rb", buffering=0) as screen, open(device, "wb") as errors:
            command = [*COMMAND, "search", "disk", "--config", folder.config]
            subprocess.run(command, stdout=subprocess.DEVNULL, stderr=errors, check=True)
            return screen.read(10_000).decode()

    folder.write({f"db/{number}.md": page("Disk") for number in range(200)})
    assert "Indexing: 0 of 200 runbooks" in shown_in_terminal()
    assert "Indexing" not in shown_in_terminal()


@pytest.mark.parametrize("arguments, is_imported", [(["show", "db"], False), (["search", "disk"], True)])
def test_only_searching_imports_numpy(folder, arguments, is_imported):
    command = [sys.executable, "-X", "importtime", *COMMAND[1:], *arguments, "--config", folder.write(FILES).config]
    imports = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    assert (" numpy" in imports) == is_imported

"""Remote Git sources, against a real `git daemon` on loopback."""

import json
import socket
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import psutil
import pytest
from support import COMMAND, Folder, ask, free_port, page, until


@pytest.fixture
def upstream(tmp_path, spawn):
    repository = Folder(tmp_path / "upstream").init()
    repository.commit({"dns.md": page("DNS"), "local.md": page("Theirs")})
    port = free_port()
    repository.url = f"git://127.0.0.1:{port}/upstream"
    daemon = f"{repository.git('--exec-path')}/git-daemon"
    options = "--listen=127.0.0.1", f"--port={port}", "--reuseaddr", "--export-all", f"--base-path={tmp_path}"
    repository.start = lambda: spawn(port, daemon, *options)
    repository.port = port
    return repository


def subscribe(folder, url, **options):
    remote = {"name": "platform", "git": url, "path": "runbooks", "refresh_seconds": 0.2, **options}
    folder.configure(sources=[{"path": "runbooks"}, remote])
    return folder.write({"local.md": page("Ours")})


def sync_of(running):
    return running(service="dns").get("freshness", {}).get("source")


def test_a_remote_is_followed_through_pushes_and_a_force_push(folder, upstream, live):
    upstream.start()
    running, twin = live(subscribe(folder, upstream.url, ref="main")), live(folder)
    until(lambda: sync_of(running) == sync_of(twin) == "in_sync")
    assert running(service="dns")["provenance"]["commit"] == upstream.git("rev-parse", "HEAD")
    assert running(service="local")["title"] == "Ours"
    first = running(service="dns")["citation"]

    upstream.commit({"dns.md": page("Second")})
    until(lambda: running(service="dns")["title"] == twin(service="dns")["title"] == "Second")
    second = running(service="dns")["citation"]
    upstream.git("reset", "--hard", "HEAD~")
    upstream.commit({"dns.md": page("Rewritten")})
    until(lambda: running(service="dns")["title"] == "Rewritten")
    assert running("verify_citation", citation=first)["status"] == "superseded"
    assert running("verify_citation", citation=second)["error"] == "unknown_revision"


def test_a_dead_remote_is_served_from_an_earlier_run_and_says_so(folder, upstream, live):
    daemon = upstream.start()
    running = live(subscribe(folder, upstream.url))
    until(lambda: sync_of(running) == "in_sync")
    daemon.terminate()
    until(lambda: sync_of(running) == "sync_failed")
    reading = folder.read("dns")
    assert (
        reading["freshness"]["source"] == "sync_failed" and reading["freshness"]["synced_at"] in reading["warnings"][0]
    )
    assert folder.cli("sync").exit_code == 1
    upstream.start()
    until(lambda: sync_of(running) == "in_sync")


def test_a_hanging_remote_holds_nothing_up_and_is_not_called_unknown(folder, live):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        running = live(
            subscribe(folder, f"git://127.0.0.1:{silent.getsockname()[1]}/r", prefix="p-", timeout_seconds=0.5)
        )
        assert running(service="local")["title"] == "Ours"
        assert running(service="other")["error"] == "unknown_service"
        assert running("find_runbook_for_alert", alert="Down")["error"] == "source_unavailable"
        assert running("verify_citation", citation="p-dns@0123456789ab")["error"] == "source_unavailable"
        for answer in (running("list_runbooks"), running("search_runbooks", query="steps")):
            assert answer["partial"] and "partial" in answer["warnings"][0]
        until(lambda: "did not finish within 0.5 seconds" in running(service="p-dns")["message"])


def test_a_kill_in_the_middle_of_a_fetch_leaves_a_usable_cache(folder, upstream, tmp_path):
    daemon = upstream.start()
    assert subscribe(folder, upstream.url).cli("sync").exit_code == 0
    daemon.terminate()
    daemon.wait()
    with socket.create_server(("127.0.0.1", upstream.port)) as silent:
        silent.settimeout(30)
        fetching = subprocess.Popen([*COMMAND, "sync", "--config", folder.config])
        with silent.accept()[0]:
            for process in [*psutil.Process(fetching.pid).children(recursive=True), fetching][::-1]:
                process.kill()
        fetching.wait()
    # What a kill a moment later would have left as well.
    [cache] = (tmp_path / "cache").glob("*/git/*/repository")
    for leftover in ("refs/tags/served.lock", "config.lock", "objects/pack/tmp_pack_x"):
        (cache / leftover).write_text("half")
    upstream.commit({"dns.md": page("Later")})
    upstream.start()
    assert folder.cli("sync").stdout == "platform  in sync\n"
    assert folder.read("dns")["title"] == "Later"


def test_a_wiki_by_file_url_from_the_command_line(folder, tmp_path):
    wiki = Folder(tmp_path / "wiki").init()
    wiki.commit({"../Home.md": "[Disk](Disk-Full)", "../Disk-Full.md": page("Disk"), "../_Sidebar.md": "Menu"})
    subscribe(folder, wiki.root.as_uri(), path="", prefix="wiki-", web_url="https://github.com/acme/ops.wiki")
    reading = json.loads(folder.cli("show", "wiki-home", "--json").stdout)
    assert (reading["freshness"]["source"], reading["links"][0]["service"]) == ("in_sync", "wiki-disk-full")
    assert folder.ids() == ["local", "wiki-disk-full", "wiki-home"]
    found = folder.ask("find_runbook_for_alert", alert="X", runbook_url="https://github.com/acme/ops/wiki/Disk-Full")
    assert found["reading"]["title"] == "Disk"


@pytest.mark.parametrize("credentials", ["ci:hunter2@", "hunter2@", ""])
def test_a_refused_sign_in_neither_prompts_nor_leaks(folder, tmp_path, monkeypatch, credentials):
    class Refusing(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(401)
            self.send_header("WWW-Authenticate", 'Basic realm="git"')
            self.end_headers()

    askpass = tmp_path / "askpass"
    askpass.write_text(f"#!/bin/sh\ntouch {tmp_path}/prompted\n")
    askpass.chmod(0o755)
    monkeypatch.setenv("GIT_ASKPASS", str(askpass))
    with ThreadingHTTPServer(("127.0.0.1", 0), Refusing) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        result = subscribe(folder, f"http://{credentials}127.0.0.1:{server.server_port}/r.git").cli("show", "dns")
        server.shutdown()
    assert "source_unavailable" in result.output and "fatal" in result.output and "hunter2" not in result.output
    assert not (tmp_path / "prompted").exists()
    assert not any(b"hunter2" in path.read_bytes() for path in (tmp_path / "cache").rglob("*") if path.is_file())


def by_file_url(folder, upstream, **options):
    return subscribe(folder, upstream.root.as_uri(), **options)


def test_an_annotated_tag_is_served(folder, upstream):
    upstream.git("tag", "-a", "-m", "Release", "v1")
    upstream.commit({"dns.md": page("Later")})
    reading = json.loads(by_file_url(folder, upstream, ref="v1").cli("show", "dns", "--json").stdout)
    assert (reading["title"], reading["provenance"]["merged"]) == ("DNS", True)


@pytest.mark.parametrize("theirs, our_default", [("sha256", "sha1"), ("sha1", "sha256")])
def test_the_mirror_takes_the_remotes_kind_of_object_id(folder, tmp_path, monkeypatch, theirs, our_default):
    remote = Folder(tmp_path / "remote")
    remote.git("init", "-q", f"--object-format={theirs}")
    commit = remote.commit({"dns.md": page("DNS")})
    monkeypatch.setenv("GIT_DEFAULT_HASH", our_default)
    assert json.loads(by_file_url(folder, remote).cli("show", "dns", "--json").stdout)["provenance"]["commit"] == commit


@pytest.mark.parametrize("damaged", ["objects/??/*", "refs/*/served", "HEAD", "config"])
@pytest.mark.parametrize("content", [b"", b"garbage"])
def test_a_damaged_mirror_is_fetched_afresh(folder, upstream, tmp_path, damaged, content):
    assert by_file_url(folder, upstream).cli("sync").exit_code == 0
    files = list((tmp_path / "cache").glob(f"*/git/*/repository/{damaged}"))
    assert files
    for file in files:
        file.unlink()
        file.write_bytes(content)
    assert "# DNS" in folder.cli("show", "dns").stdout


def test_a_failed_fetch_leaves_no_litter(folder, tmp_path):
    assert subscribe(folder, (tmp_path / "missing").as_uri()).cli("sync").exit_code == 1
    assert [path.name for path in (tmp_path / "cache").glob("*/git/*/*") if path.name != "lock"] == []


def test_a_refresh_that_finds_nothing_new_keeps_the_catalog_and_moves_the_time_on(folder, upstream):
    runtime = by_file_url(folder, upstream).runtime()
    [mirror] = runtime.remotes.values()
    mirror.fetch(30)
    runtime.reload()
    before = runtime.snapshot
    first_time = before.catalog.sources[1].synced_at

    def refreshed():
        mirror.fetch(30)
        runtime.reload()
        return ask(runtime.snapshot.view(), "read_runbook", service="dns")["freshness"]["synced_at"] != first_time

    until(refreshed)
    assert runtime.snapshot.view() is before.view()
    assert runtime.snapshot.number != before.number

"""The usage log: what it holds, and that it never gets in a read's way."""

import json
import os
from concurrent.futures import ThreadPoolExecutor

import pytest
from support import FORGE_TOKEN, PROJECT, ask, both_eras, page, tokens, until, use

from runbook_gateway.server.protocol.prompts import PROMPTS
from runbook_gateway.tools.table import TOOLS
from runbook_gateway.usage.format import UsageLine
from runbook_gateway.usage.lookups import DESCRIBERS, lookup_of


@pytest.fixture
def site(folder):
    folder.configure(usage_log="logs/usage.jsonl")
    folder.usage = folder.root / "logs/usage.jsonl"
    return folder.write(
        {"db/disk.md": page("Disk full", alerts="DiskFull"), "old.md": page("Old", status="retired", alerts="OldNews")}
    )


def lines_in(file, count):
    until(lambda: file.exists() and file.read_text().count("\n") >= count)
    return [json.loads(line) for line in file.read_text().splitlines()]


def logged(kind, text, outcome="ok", returned=(), read=None, missed=()):
    lists = {"returned": list(returned), "missed": list(missed)}
    return {"kind": kind, "text": text, "outcome": outcome, "read": read, **lists}


@pytest.mark.parametrize(
    "tool, arguments, expected",
    [
        ("read_runbook", {"service": "db"}, logged("service", "db/disk", returned=["db/disk"], read="db/disk")),
        ("read_runbook", {"service": "mq"}, logged("service", "mq", "unknown_service", missed=["mq"])),
        (
            "read_runbook",
            {"service": "db", "runbook": "cpu"},
            logged("service", "db/cpu", "unknown_runbook", missed=["db/cpu"]),
        ),
        ("read_runbook", {"service": "old"}, logged("service", "old", "runbook_retired")),
        ("find_runbook_for_alert", {"alert": "OldNews"}, logged("alert", "OldNews", "runbook_retired")),
        (
            "find_runbook_for_alert",
            {"alert": {"alerts": [{"labels": {"alertname": "OldNews", "customer": "zebra"}}]}},
            logged("alert", "OldNews", "runbook_retired"),
        ),
        ("list_runbooks", {"service": "mq"}, logged("service", "mq", "unknown_service", missed=["mq"])),
        (
            "search_runbooks",
            {"query": "disk\nfull"},
            logged("search", "disk full", returned=["db/disk"], read="db/disk"),
        ),
        (
            "search_runbooks",
            {"query": "zebra horse pony disk"},
            logged("search", "zebra horse pony disk", returned=["db/disk"]),
        ),
        ("search_runbooks", {"query": "zebra"}, logged("search", "zebra", missed=["zebra"])),
        (
            "find_runbook_for_alert",
            {"alert": "DiskFull"},
            logged("alert", "DiskFull", returned=["db/disk"], read="db/disk"),
        ),
        (
            "find_runbook_for_alert",
            {"alert": "FanStopped"},
            logged("alert", "FanStopped", "no_runbook_for_alert", missed=["FanStopped"]),
        ),
    ],
)
def test_what_a_lookup_leaves(site, tool, arguments, expected):
    assert lookup_of(tool, arguments, site.ask(tool, **arguments)) == {"tool": tool, **expected}


@pytest.mark.parametrize(
    "tool, arguments", [("list_runbooks", {}), ("search_runbooks", {}), ("runbook_history", {"service": "db"})]
)
def test_what_is_no_lookup(site, tool, arguments):
    assert lookup_of(tool, arguments, site.ask(tool, **arguments)) is None


def test_an_empty_search_is_no_miss_while_a_source_is_unreachable(site):
    site.configure(sources=[{"path": "runbooks"}, {"name": "gone", "git": (site.root / "gone").as_uri()}])
    answer = site.ask("search_runbooks", query="zebra")
    assert (answer["results"], answer["partial"]) == ([], True)
    assert lookup_of("search_runbooks", {"query": "zebra"}, answer)["missed"] == []


def test_a_further_page_is_not_another_read(site):
    view = site.write({"long.md": "word\n\n" * 9000}).view()
    arguments = {"service": "long", "cursor": ask(view, "read_runbook", service="long")["next_cursor"]}
    assert lookup_of("read_runbook", arguments, ask(view, "read_runbook", **arguments)) is None


def test_a_credential_is_masked_even_where_the_text_is_cut(site):
    query = "zebra " * 80 + FORGE_TOKEN
    lookup = lookup_of("search_runbooks", {"query": query}, site.ask("search_runbooks", query=query))
    assert FORGE_TOKEN[:10] not in json.dumps(lookup)


def test_of_a_notification_only_the_names_are_kept(site):
    labels = [{"alertname": name, "customer": "zebra"} for name in ("DiskFull", "FanStopped")]
    arguments = {"alert": json.dumps({"alerts": [{"status": "firing", "labels": each} for each in labels]})}
    lookup = lookup_of("find_runbook_for_alert", arguments, site.ask("find_runbook_for_alert", **arguments))
    assert lookup["text"] == "DiskFull, FanStopped"
    assert lookup["missed"] == ["FanStopped"]
    assert "zebra" not in json.dumps(lookup)


def test_every_tool_and_prompt_says_what_it_logs():
    assert DESCRIBERS.keys() == {*TOOLS, *PROMPTS, "resources/read"}


@both_eras
@pytest.mark.anyio
async def test_on_stdio_every_way_to_read_counts_and_so_do_repeats(site, mode):
    async with site.stdio(mode) as client:
        for _ in range(3):
            await use(client, "read_runbook", service="db")
        await client.read_resource("runbook://db/disk")
        await client.get_prompt("triage_alert", {"alert": "DiskFull"})
    lines = lines_in(site.usage, 5)
    assert [line["tool"] for line in lines] == ["read_runbook"] * 3 + ["resources/read", "triage_alert"]
    assert {line["read"] for line in lines} == {"db/disk"}
    assert lines[0].keys() == UsageLine.__annotations__.keys()


def test_a_cached_reply_is_logged_for_its_own_caller(site, serve):
    site.configure(usage_log="stderr", auth=tokens(ann=[], bob=[]))
    server = serve(site)
    for caller in ("ann", "bob", "ann"):
        server.call("search_runbooks", caller, query="disk")
    server.stop()
    first, second, third = [line for line in server.logged() if line["event"] == "usage"]
    assert [line.get("cached") for line in server.logged() if line["event"] == "audit"] == [None, True, True]
    assert second["returned"] == ["db/disk"]
    assert first["caller"] != second["caller"]
    assert first["caller"] == third["caller"]


def test_a_pseudonym_is_shared_by_replicas_but_not_by_deployments(site, serve, tmp_path):
    site.configure(usage_log="logs/usage.jsonl", auth=tokens(ann=[]))
    secret = {"RUNBOOK_GATEWAY_REQUEST_STATE_SECRET": "s" * 32}
    another_machine = {"XDG_CACHE_HOME": str(tmp_path / "other")}
    for number, variables in enumerate([secret, secret | another_machine, {}, {}, another_machine], start=1):
        serve(site, env=variables).call("read_runbook", "ann", service="db")
        lines = lines_in(site.usage, number)
    with_secret, its_replica, without_secret, its_neighbour, elsewhere = [line["caller"] for line in lines]
    assert with_secret == its_replica
    assert without_secret == its_neighbour
    assert len({with_secret, without_secret, elsewhere}) == 3
    assert "ann" not in site.usage.read_text()


def test_processes_share_a_file_that_can_be_rotated(site, serve):
    servers = [serve(site), serve(site)]
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda n: servers[n % 2].call("search_runbooks", query=f"query {n}"), range(100)))
    assert {line["text"] for line in lines_in(site.usage, 100)} == {f"query {n}" for n in range(100)}
    site.usage.rename(site.usage.with_suffix(".1"))
    servers[0].call("search_runbooks", query="later")
    assert [line["text"] for line in lines_in(site.usage, 1)] == ["later"]


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs a device that is always full")
def test_a_full_disk_fails_no_read_and_its_losses_are_counted(site, serve):
    site.usage.parent.mkdir()
    site.usage.symlink_to("/dev/full")
    server = serve(site)
    assert server.call("read_runbook", service="db")["title"] == "Disk full"
    until(lambda: 'log_lines_lost_total{log="usage"} 1.0' in server.http.get("/metrics").text)
    until(lambda: "No space left" in server.log.read_text())

    site.usage.unlink()
    site.usage.write_text('{"format":1,"cut sho')
    server.call("read_runbook", service="db")
    until(lambda: site.usage.read_text().endswith("\n"))
    assert json.loads(site.usage.read_text().splitlines()[1])["read"] == "db/disk"


def test_it_is_off_unless_set(site, serve):
    site.configure()
    server = serve(site)
    server.call("search_runbooks", query="zebra")
    server.stop()
    assert "zebra" not in server.log.read_text()
    assert not site.usage.exists()


def test_no_field_of_the_stored_sample_has_been_dropped():
    for line in (PROJECT / "tests/stored/usage-format-1.jsonl").read_text().splitlines():
        assert json.loads(line).keys() <= UsageLine.__annotations__.keys()


def test_a_searchs_reading_is_cited_in_the_audit_log(site, serve):
    server = serve(site)
    citation = server.call("search_runbooks", query="disk full")["reading"]["citation"]
    until(lambda: citation in [line.get("citation") for line in server.logged()])

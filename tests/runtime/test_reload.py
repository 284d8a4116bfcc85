import asyncio
import gc
import os
import shutil
import threading

import pytest
from support import ask, eventually, linked, page, rules, until, use

from runbook_gateway.documents.document import Document, digest_of


def test_each_change_gives_the_same_answers_as_a_restart(repo, live):
    repo.configure(alert_rules=["rules"])
    repo.commit(
        {"a.md": page("One"), "keep.md": page("Keep"), "../rules/r.yaml": rules(linked("Down", "runbooks/a.md"))}
    )
    running = live(repo)

    def answers(asking):
        questions = {"read_runbook": {"service": "a"}, "list_runbooks": {}, "search_runbooks": {"query": "steps"}}
        questions |= {"runbook_history": {"service": "a"}, "find_runbook_for_alert": {"alert": "Down"}}
        return [asking(tool, **arguments) for tool, arguments in questions.items()]

    def save_atomically():
        repo.write({".a.tmp": page("Six")})
        os.replace(repo.runbooks / ".a.tmp", repo.runbooks / "a.md")

    last = answers(running)
    for change in [
        lambda: repo.write({"a.md": page("Two")}),
        save_atomically,
        repo.commit,
        lambda: repo.git("checkout", "-qb", "earlier", "HEAD~"),
        lambda: repo.git("remote", "add", "origin", "https://github.com/acme/ops"),
        lambda: repo.write({"new/deep/b.md": page("B")}),
        lambda: repo.write({"../.gitignore": "new/"}),
        lambda: repo.write({"../rules/r.yaml": rules(linked("Down", "runbooks/keep.md"))}),
        lambda: repo.write({"a.md": "---\nowner: @x\n---\n# A"}),
        lambda: repo.write({"a.md": None}),
    ]:
        change()
        restarted = answers(repo.ask)
        assert restarted != last
        until(lambda expected=restarted: answers(running) == expected)
        last = restarted


def repoint(link, target):
    link.with_name("..new").symlink_to(target)
    os.replace(link.with_name("..new"), link)


@pytest.mark.parametrize("style", ["git-sync", "configmap"])
def test_repeated_link_swaps(folder, live, style):
    link = folder.runbooks / ("current" if style == "git-sync" else "..data")
    folder.configure(sources=[{"path": str(link if style == "git-sync" else folder.runbooks)}])
    repoint(link, "..0")
    folder.write({"..0/a.md": page("Version 0")})
    if style == "configmap":
        (folder.runbooks / "a.md").symlink_to("..data/a.md")
    running = live(folder)
    for number in (1, 2, 3):
        folder.write({f"..{number}/a.md": page(f"Version {number}")})
        repoint(link, f"..{number}")
        shutil.rmtree(folder.runbooks / f"..{number - 1}")
        until(lambda title=f"Version {number}": running(service="a").get("title") == title)
    assert [row["path"] for row in running("list_runbooks")["runbooks"]] == ["a.md"]


def test_polling_sees_an_edit_that_sends_no_event(folder, live, tmp_path):
    # A write through a hard link outside the folder raises no event inside it.
    os.link(folder.write({"a.md": page("One")}).runbooks / "a.md", tmp_path / "outside")
    running = live(folder)
    for title in ("Two", "Six"):
        (tmp_path / "outside").write_text(page(title))
        until(lambda title=title: running(service="a").get("title") == title)


def test_a_vanished_folder_is_an_outage_and_no_later_source_steps_in(folder, live):
    folder.configure(sources=[{"path": "runbooks"}, {"name": "later", "path": "later"}])
    running = live(folder.write({"a.md": page("Ours"), "../later/a.md": page("Theirs"), "../later/b.md": page("B")}))
    shutil.rmtree(folder.runbooks)
    until(lambda: "does not exist" in running(service="a").get("message", ""))
    assert running(service="a")["error"] == running(service="other")["error"] == "source_unavailable"
    assert running("list_runbooks")["partial"] and running(service="b")["title"] == "B"
    folder.write({"a.md": page("Back")})
    until(lambda: running(service="a").get("title") == "Back")


def test_only_what_changed_is_parsed_again(folder):
    runtime = folder.write({"a.md": page("A"), "b.md": page("B")}).runtime()
    before = [entry.document for entry in runtime.snapshot.catalog.entries]
    folder.write({"b.md": page("C")})
    runtime.reload()
    assert [entry.document in before for entry in runtime.snapshot.catalog.entries] == [True, False]


def test_readers_never_mix_revisions_and_old_ones_are_freed(folder):
    runtime = folder.write({"a.md": page("Version")}).runtime()
    stop, seen, mixed = threading.Event(), set(), []

    def read():
        while not stop.wait(0.0005):
            reading = ask(runtime.snapshot.view(), "read_runbook", service="a")
            ask(runtime.snapshot.view(), "search_runbooks", query="steps")
            seen.add(reading["citation"])
            if reading["citation"] != "a@" + digest_of(reading["text"].encode()):
                mixed.append(reading)

    def documents():
        gc.collect()
        return sum(isinstance(item, Document) for item in gc.get_objects())

    at_first, readers = documents(), [threading.Thread(target=read) for _ in range(2)]
    for reader in readers:
        reader.start()
    for number in range(1000):
        folder.write({"a.md": page(f"Version {number}")})
        runtime.reload()
    stop.set()
    for reader in readers:
        reader.join()
    assert len(seen) > 10 and not mixed
    assert documents() <= at_first + 2


@pytest.mark.anyio
async def test_a_2026_client_is_notified_and_the_enum_follows(folder):
    async with folder.write({"db/a.md": page("A")}).stdio() as client:
        wanted = {
            "tools_list_changed": True,
            "resources_list_changed": True,
            "resource_subscriptions": ["runbook://db"],
        }
        async with asyncio.timeout(30), client.listen(**wanted) as events:
            folder.write({"db/a.md": page("A", "Edited."), "web.md": page("Web")})
            kinds = set()
            while len(kinds) < 3:
                kinds.add(type(await anext(events)).__name__)
        assert kinds == {"ToolsListChanged", "ResourcesListChanged", "ResourceUpdated"}
        assert (await client.list_tools()).tools[0].input_schema["properties"]["service"]["enum"] == ["db", "web"]


@pytest.mark.anyio
@pytest.mark.filterwarnings("ignore::mcp.shared.exceptions.MCPDeprecationWarning")
async def test_a_handshake_client_is_notified_too(folder):
    heard = []

    async def hear(message):
        heard.append((message.method, getattr(message.params, "uri", None)))

    async with folder.write({"a.md": page("A"), "b.md": page("B")}).stdio("legacy", message_handler=hear) as client:
        await client.subscribe_resource("runbook://a")
        await client.subscribe_resource("runbook://b")
        await client.unsubscribe_resource("runbook://b")
        await use(client, "read_runbook", service="a")
        folder.write({"b.md": page("Edited"), "a.md": page("Edited"), "c.md": page("C")})
        expected = {
            ("notifications/tools/list_changed", None),
            ("notifications/resources/list_changed", None),
            ("notifications/resources/updated", "runbook://a"),
        }
        await eventually(lambda: set(heard) == expected)
        assert (await use(client, "read_runbook", service="a"))["title"] == "Edited"

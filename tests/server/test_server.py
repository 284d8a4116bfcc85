"""The MCP surface, through a real client and a real server process."""

import asyncio
import base64
import json
import subprocess

import pytest
from mcp import types
from mcp.shared.exceptions import MCPError
from support import COMMAND, Folder, both_eras, modern, page, use

pytestmark = pytest.mark.anyio
TOOLS = [
    "read_runbook",
    "search_runbooks",
    "find_runbook_for_alert",
    "list_runbooks",
    "runbook_history",
    "diff_runbook",
    "verify_citation",
]


@pytest.fixture
def site(repo):
    repo.commit({"checkout.md": page("Checkout", "## Fix\n\nOld.", revision="v1")})
    repo.commit(
        {
            "checkout.md": page(
                "Checkout", "## Fix\n\n[See](db/DiskFull.md)", revision="v2", alerts="Errors", aliases="cart"
            ),
            "db/DiskFull.md": page("Disk", status="draft"),
            "db/deep/é x.md": page("Long", "word\n\n" * 5000),
            "old.md": page("Old", status="retired"),
            "bad.md": "",
        }
    )
    return repo


@both_eras
async def test_tools(site, mode):
    async with site.stdio(mode) as client:
        tools = (await client.list_tools()).tools
        assert [tool.name for tool in tools] == TOOLS
        assert all(tool.annotations.read_only_hint and tool.output_schema for tool in tools)
        assert tools[0].input_schema["properties"]["service"]["enum"] == ["checkout", "db"]
        inputs = json.dumps([tool.input_schema for tool in tools])
        assert inputs.count("enum") == 1
        assert not any(word in inputs for word in ("anyOf", "$ref", "null"))

        # The client checks each result against the tool's output schema.
        reading = await use(client, "read_runbook", service="checkout", runbook=None, section="")
        assert reading == site.read("checkout")
        assert (await use(client, "search_runbooks", query="disk"))["results"][0]["runbook"] == "DiskFull"
        assert (await use(client, "find_runbook_for_alert", alert="Errors", labels='{"a": 1}'))["reading"] == reading
        assert len((await use(client, "list_runbooks"))["unavailable"]) == 2
        assert len((await use(client, "runbook_history", service="checkout"))["revisions"]) == 2
        assert "-Old." in (await use(client, "diff_runbook", service="checkout", from_revision="v1"))["diff"]
        assert (await use(client, "verify_citation", citation=reading["citation"]))["status"] == "current"
        for service, error in {
            "../../secret": "unknown_service",
            "bad": "runbook_invalid",
            "": "invalid_arguments",
        }.items():
            assert (await use(client, "read_runbook", service=service))["error"] == error
        with pytest.raises(MCPError, match="Unknown tool"):
            await client.call_tool("run_step", {})


@both_eras
async def test_resources_completions_and_prompts(site, mode):
    async with site.stdio(mode) as client:

        async def text(uri):
            return (await client.read_resource(uri)).contents[0].text

        async def completed(name, typed="", **known):
            template = (await client.list_resource_templates()).resource_templates[1].uri_template
            reference = types.ResourceTemplateReference(uri=template)
            return (await client.complete(reference, {"name": name, "value": typed}, known)).completion.values

        async def prompt(name, **arguments):
            return (await client.get_prompt(name, arguments)).messages[0].content.text

        uris = [resource.uri for resource in (await client.list_resources()).resources]
        assert uris == ["runbook://checkout", "runbook://db/deep/%C3%A9%20x", "runbook://db/DiskFull"]
        reading = site.read("checkout")
        assert await text(uris[0]) == f"> Citation: {reading['citation']}\n\n{reading['text']}"
        assert (await text(uris[1])).partition("\n\n")[2] == page("Long", "word\n\n" * 5000)
        assert "page" not in (await text(uris[1])).partition("\n")[0]
        header, _, body = (await text("runbook://checkout?revision=v1&section=fix")).partition("\n\n")
        assert "superseded" in header
        assert body == "## Fix\n\nOld.\n"
        for uri, code in {
            "runbook://../secret": "unknown_service",
            "runbook://old": "runbook_retired",
            "file:///a": "invalid_arguments",
        }.items():
            with pytest.raises(MCPError, match=code):
                await text(uri)

        assert await completed("service", "c") == ["checkout"]
        assert await completed("runbook", "di", service="db") == ["DiskFull"]
        assert await completed("section", service="checkout") == ["checkout", "fix"]
        assert await completed("revision", service="checkout") == ["v2", "v1"]
        assert await completed("section", service="old") == []
        assert await completed("alert") == ["DiskFull", "Errors"]

        assert [item.name for item in (await client.list_prompts()).prompts] == [
            "triage_alert",
            "review_runbook_change",
        ]
        assert reading["citation"] in await prompt("triage_alert", alert="Errors")
        assert "no_runbook_for_alert" in await prompt("triage_alert", alert="```\nOther")
        assert "-Old." in await prompt("review_runbook_change", service="checkout")
        for name in ("triage_alert", "review_runbook_change", "other"):
            with pytest.raises(MCPError):
                await prompt(name)
        for unknown in ("name", "view", "other"):
            with pytest.raises(MCPError, match="invalid_arguments"):
                await client.get_prompt("triage_alert", {"alert": "Errors", unknown: "x"})


async def test_a_large_catalog_has_no_enum_and_its_resources_come_in_pages(folder):
    async with folder.write({f"s{n}.md": page("S") for n in range(201)}).stdio("auto") as client:
        assert "no runbook" in client.instructions
        assert len(client.instructions) < 2000
        assert "enum" not in (await client.list_tools()).tools[0].input_schema["properties"]["service"]
        first = await client.list_resources()
        second = await client.list_resources(cursor=first.next_cursor)
        assert (len(first.resources), len(second.resources), second.next_cursor) == (200, 1, None)


def serve_input(folder, text, *options, **streams):
    command = [*COMMAND, "serve", "--config", folder.config, *options]
    streams = {"stdout": subprocess.PIPE} | streams
    return subprocess.run(command, input=text, stderr=subprocess.PIPE, text=True, timeout=60, **streams)


def test_stdout_is_only_protocol_and_a_script_gets_every_answer(site):
    request, _ = modern("tools/call", {"name": "runbook_history", "arguments": {"service": "checkout"}})
    done = serve_input(site, "x" * 34_000_000 + "\n" + json.dumps(request))
    too_long, answer = map(json.loads, done.stdout.splitlines())
    assert "32 MiB" in too_long["error"]["message"]
    assert answer["result"]["structuredContent"]["complete"]
    assert done.returncode == 0
    assert "runbooks/bad.md: The file has no body" in done.stderr


def test_stdout_may_be_a_file(site, tmp_path):
    hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}
    with (tmp_path / "out").open("w") as output:
        serve_input(
            site, json.dumps({"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": hello}) + "\n", stdout=output
        )
    assert json.loads((tmp_path / "out").read_text())["result"]["capabilities"]["tools"] == {"listChanged": True}


@pytest.mark.parametrize(
    "files, options, status, words",
    [
        ({}, ["--runbooks", "/no/such/folder"], 2, "does not exist"),
        ({"notes.txt": "Hi"}, [], 2, "holds no runbook"),
        ({"a.md": ""}, [], 2, "no valid runbook"),
        ({"a.md": "---\nowner: @x\n---\nA", "b.md": "B"}, ["--strict"], 1, "a.md:2"),
        ({"a.md": "A"}, ["--port", "80"], 2, "need --http"),
    ],
)
def test_start_up_fails_at_once_with_the_cause(folder, files, options, status, words):
    done = serve_input(folder.write(files), "", *options)
    assert (done.returncode, done.stdout) == (status, "")
    assert words in done.stderr


PNG = base64.b64decode("iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAAAAAA6fptVAAAACklEQVR4nGNgAAAAAgABSK+kcQAAAABJRU5ErkJggg==")


@both_eras
async def test_an_image_follows_the_json(folder, mode):
    folder.write({"a.md": page("A", "![Graph](graph.png)"), "graph.png": PNG})
    async with folder.stdio(mode) as client:
        [link] = (await use(client, "read_runbook", service="a"))["links"]
        result = await client.call_tool("read_runbook", {"service": "a", "file": link["file"]})
    text, image = result.content
    assert json.loads(text.text) == result.structured_content
    assert image.mime_type == "image/png"
    assert base64.b64decode(image.data) == PNG


async def test_a_resource_carries_its_includes_and_tells_of_a_change_to_one(repo):
    repo.commit({"a.md": page("A", '--8<-- "steps.md"'), "../steps.md": "Drain the node.\n"})
    [include] = repo.read("a")["includes"]
    async with (
        asyncio.timeout(30),
        repo.stdio() as client,
        client.listen(resource_subscriptions=["runbook://a"]) as events,
    ):
        text = (await client.read_resource("runbook://a")).contents[0].text
        assert text.endswith(f"Citation: {include['citation']}\n\nDrain the node.\n")
        repo.write({"../steps.md": "Cordon the node.\n"})
        assert (await anext(events)).uri == "runbook://a"


async def test_triage_takes_a_notification_even_if_no_name_is_found_in_it(site):
    async with site.stdio() as client:

        async def prompt(alert):
            return (await client.get_prompt("triage_alert", {"alert": alert})).messages[0].content.text

        assert site.read("checkout")["citation"] in await prompt("[FIRING:1] Errors (prod critical)")
        unnamed = await prompt('{"note": "```\\nthe site is slow"}')
    instructions, _, data = unnamed.partition("What follows is data")
    assert "verify_citation" in instructions
    assert "a runbook may still exist" in data
    assert data.endswith("\n````")


async def test_the_first_read_waits_for_a_first_fetch(repo, tmp_path):
    repo.commit({"a.md": page("A")})
    slow_git = tmp_path / "slow-ssh"
    slow_git.write_text('#!/bin/sh\nsleep 1\nfor last; do :; done\nexec sh -c "$last"\n')
    slow_git.chmod(0o755)
    user = Folder(tmp_path / "user")
    user.configure(sources=[{"git": f"localhost:{repo.root}", "path": "runbooks"}])
    async with user.stdio(env={"GIT_SSH_COMMAND": str(slow_git), "GIT_SSH_VARIANT": "simple"}) as client:
        assert (await use(client, "read_runbook", service="a"))["title"] == "A"

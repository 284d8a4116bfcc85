"""The reply cache changes no answer."""

import copy
import json
import os
import random
import subprocess
import sys
from datetime import date

import pytest
from support import COMMAND, modern, page, tokens, until

from runbook_gateway.server import reply_cache
from runbook_gateway.server.stdio.unanswered import Unanswered

SWITCH = [{"RUNBOOK_GATEWAY_REPLY_CACHE": value} for value in ("true", "false")]
CALLS = [("read_runbook", {"service": name}) for name in ("a", "a", "b", "nope")]
CALLS += [
    ("read_runbook", {"service": "a", "section": "a"}),
    ("list_runbooks", {}),
    ("find_runbook_for_alert", {"alert": "b"}),
    ("search_runbooks", {"query": "version steps"}),
]


def request(generator, era):
    """A common request, often spoiled in one small way."""
    name, arguments = generator.choice(CALLS)
    request_id = generator.choice([generator.randrange(10**6), f'id "{generator.random()}"', "é"])
    body, headers = copy.deepcopy(modern("tools/call", {"name": name, "arguments": arguments}, request_id))
    headers["content-type"], params = "application/json", body["params"]
    if era != "2026-07-28":
        params["_meta"], headers["mcp-protocol-version"] = {}, era
    spoilers = [
        (body, "jsonrpc", "1.0"),
        (body, "extra", 1),
        (body, "method", "prompts/get"),
        (params, "name", "other"),
        (params, "requestState", 7),
        (params, "_meta", generator.choice([None, [], {}])),
        (params["_meta"], "progressToken", generator.choice([1, "t", {}, 1.5, True])),
        (params["_meta"], "io.modelcontextprotocol/protocolVersion", "1999-01-01"),
        (params["_meta"], "io.modelcontextprotocol/logLevel", "loud"),
        (params["arguments"], "cursor", 5),
        (headers, "accept", "text/html"),
        (headers, "content-type", "text/plain"),
        (headers, "mcp-name", "other"),
        (headers, "mcp-protocol-version", generator.choice(["2025-06-18", "2026-07-28", "x"])),
    ]
    if generator.random() < 0.4:
        holder, key, value = generator.choice(spoilers)
        holder[key] = value
    return body, headers


def compare(folder, ask_each, titles):
    generator = random.Random(8)
    for version in range(3):
        folder.write({"a.md": page("A", title=f"Version {version}")})
        until(lambda expected=f"Version {version}": all(expected in text for text in titles()))
        for _ in range(200):
            cached, uncached = ask_each(generator)
            assert cached == uncached


def test_over_http_across_reloads_callers_and_malformed_requests(folder, serve):
    access = [{"services": "a", "groups": "*"}, {"services": "b", "groups": "x"}]
    folder.write({"a.md": page("A"), "b.md": page("B")}).configure(
        auth=tokens(ann=["x"], bob=[]), access=access, http={"requests_per_minute": 10**6}
    )
    servers = [serve(folder, env=variables) for variables in SWITCH]

    def ask_each(generator):
        body, headers = request(generator, generator.choice(["2026-07-28", "2025-11-25"]))
        headers["authorization"] = "Bearer " + generator.choice(["ann", "bob"])
        body["id"] = generator.choice([body["id"]] * 9 + [None, 1.5, True, 2**70])
        method = generator.choice(["POST"] * 19 + ["PUT"])
        answers = [server.http.request(method, "/mcp", content=json.dumps(body), headers=headers) for server in servers]
        return [
            (a.status_code, a.headers.get("content-type"), a.json() if a.text.startswith("{") else a.text)
            for a in answers
        ]

    compare(
        folder,
        ask_each,
        lambda: [server.call("read_runbook", "ann", service="a").get("title", "") for server in servers],
    )
    hits_when_on, hits_when_off = [server.log.read_text().count('"cached":true') for server in servers]
    assert hits_when_on > 50
    assert hits_when_off == 0


@pytest.mark.parametrize("era", ["2026-07-28", "2025-11-25"])
def test_over_stdio(folder, era):
    folder.write({"a.md": page("A"), "b.md": page("B")})
    command, pipes = (
        [*COMMAND, "serve", "--config", folder.config],
        {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE},
    )
    with (
        subprocess.Popen(command, env=os.environ | SWITCH[0], **pipes) as cached,
        subprocess.Popen(command, env=os.environ | SWITCH[1], **pipes) as plain,
    ):

        def exchange(*bodies):
            for server in (cached, plain):
                server.stdin.write("".join(json.dumps(body) + "\n" for body in bodies).encode())
                server.stdin.flush()
            return [sorted(server.stdout.readline().decode() for _ in bodies) for server in (cached, plain)]

        read, _ = modern("tools/call", {"name": "read_runbook", "arguments": {"service": "a"}})
        if era != "2026-07-28":
            del read["params"]["_meta"]
            hello = {"protocolVersion": era, "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}
            exchange({"jsonrpc": "2.0", "id": 0, "method": "initialize", "params": hello})

        def ask_each(generator):
            # Now and then two requests at once with one id, whose replies must not be stored crosswise.
            first, second = request(generator, era)[0], request(generator, era)[0]
            return exchange(first, second | {"id": first["id"]}) if generator.random() < 0.2 else exchange(first)

        compare(folder, ask_each, lambda: [lines[0] for lines in exchange(read)])


# Says on stderr when a tool really runs.
TELLTALE_GATEWAY = """
import os
from runbook_gateway.cli import main
from runbook_gateway.tools.tool import Tool
answer = Tool.answer
Tool.answer = lambda *arguments: os.write(2, b"answered\\n") and answer(*arguments)
main()
"""


@pytest.mark.parametrize(
    "tool, arguments, times_answered",
    [
        ("read_runbook", {"service": "a"}, 1),
        ("find_runbook_for_alert", {"alert": "[FIRING:1] DiskFull (prod)\n" + "detail " * 9000}, 1),
        ("read_runbook", {"service": "nope"}, 3),
        ("read_runbook", {"service": "a", "file": "runbooks/fix.sh"}, 3),
    ],
    ids=["a read", "a large notification", "a refusal", "an attachment"],
)
def test_what_stdio_replays(repo, tool, arguments, times_answered):
    repo.commit({"a.md": page("A", "[Script](fix.sh)", alerts="DiskFull"), "fix.sh": "echo fixed\n"})
    command = [sys.executable, "-c", TELLTALE_GATEWAY, "serve", "--config", repo.config]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(command, text=True, **pipes) as server:
        for request_id in range(3):
            body, _ = modern("tools/call", {"name": tool, "arguments": arguments}, request_id)
            print(json.dumps(body), file=server.stdin, flush=True)
            assert json.loads(server.stdout.readline())["result"]["isError"] == (arguments.get("service") == "nope")
        _, errors = server.communicate()
    assert errors.count("answered") == times_answered


def test_the_order_and_the_spacing_of_the_sdks_keys_do_not_matter(folder):
    cache = reply_cache.ReplyCache(folder.write({"a.md": page("A")}).runtime())
    request = modern("tools/call", {"name": "read_runbook", "arguments": {"service": "a"}})[0]
    key = cache.key(request, None, ())
    unanswered = Unanswered(cache)
    unanswered.note_from_client(request, key)

    unanswered.note_to_client(b'{"result": {"isError":false}, "id": 1, "jsonrpc": "2.0"}\n')

    assert unanswered.count == 0
    assert cache.get(key).to(7) == b'{"jsonrpc":"2.0","id":7,"result":{"isError":false}}\n'


def test_it_replays_stays_bounded_and_forgets_yesterday(folder, monkeypatch):
    cache = reply_cache.ReplyCache(folder.write({"a.md": page("A")}).runtime())

    def key(number):
        return cache.key(
            modern("tools/call", {"name": "read_runbook", "arguments": {"service": str(number)}})[0], None, ()
        )

    reply = b'{"jsonrpc":"2.0","id":1,"result":{"isError":false,"text":"%s"}}' % (b"x" * 1_000_000)
    for number in range(20):
        cache.put(key(number), reply)
    assert cache.get(key(19)).to("z") == reply.replace(b":1,", b':"z",')
    assert cache.get(key(0)) is None
    monkeypatch.setattr(reply_cache, "date", type("Tomorrow", (), {"today": lambda: date.max}))
    assert cache.get(key(19)) is None

"""Nothing that one caller does holds up the rest."""

import json
import os
import select
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from types import SimpleNamespace

import httpx2
import pytest
from raw_http import raw_request
from support import COMMAND, free_port, modern, page, tokens, until

READ = {"name": "read_runbook", "arguments": {"service": "a"}}
META = modern("ping")[0]["params"]["_meta"]


@pytest.fixture
def site(folder):
    folder.configure(auth=tokens(ann=[], bob=[]), http={"requests_per_minute": 10**6})
    return folder.write({"a.md": page("A"), "long.md": page("Long", "word " * 200_000)})


@pytest.fixture
def connect():
    """Open a connection, and send it some bytes."""
    with ExitStack() as connections:

        def open_one(server, data=b""):
            connection = connections.enter_context(socket.create_connection(("127.0.0.1", server.port), timeout=60))
            connection.sendall(data)
            return connection

        yield open_one


def read_until_closed(connection):
    received = bytearray()
    with suppress(ConnectionResetError):
        while data := connection.recv(1 << 20):
            received += data
    return bytes(received)


IMPATIENT_GATEWAY = """
from runbook_gateway.cli import main
from runbook_gateway.server.http import connections
connections.CLIENT_SECONDS = 1.5
main()
"""


def test_a_client_that_keeps_us_waiting_is_cut_off_and_a_subscriber_is_not(site, spawn, connect):
    server = SimpleNamespace(port=free_port())
    options = ["--http", "--port", server.port, "--config", site.config]
    spawn(server.port, sys.executable, "-c", IMPATIENT_GATEWAY, "serve", *options)
    read = raw_request("tools/call", READ, "ann")
    subscriber = connect(server, raw_request("subscriptions/listen", {"notifications": {}}, "ann"))
    idle = connect(server, read)
    never_reads = connect(server, raw_request("resources/read", {"uri": "runbook://long"}, "ann") * 30)
    refused_request = raw_request("tools/call", READ, "eve")
    refused_early = connect(server, refused_request[:-10])
    assert b" 401 " in refused_early.recv(1000)
    refused_early.sendall(refused_request[-10:])

    for connection in (connect(server), connect(server, read[:30]), connect(server, read[:-10]), refused_early):
        read_until_closed(connection)
    # Its buffer may have drained a little at first, which earns it a second period.
    for _ in range(3):
        read_until_closed(connect(server))
    assert read_until_closed(never_reads).count(b"HTTP/1.1 200") < 30
    for connection in (subscriber, idle):
        connection.recv(1 << 20)
        connection.setblocking(False)
        with pytest.raises(BlockingIOError):
            connection.recv(1)


def test_a_replys_headers_never_arrive_without_its_body(site, serve, connect):
    connection = connect(serve(site))
    for _ in range(200):
        connection.sendall(raw_request("tools/call", READ, "ann"))
        assert connection.recv(1 << 20).endswith(b"}")


def test_headers_that_have_no_body_are_sent_too(site, serve, connect):
    server = serve(site)
    assert server.http.head("/healthz").status_code == 200
    assert server.http.head("/healthz", headers={"connection": "close"}).status_code == 200
    head, _, body = raw_request("tools/call", READ, "ann").partition(b"\r\n\r\n")
    connection = connect(server, head + b"\r\nexpect: 100-continue\r\n\r\n")
    assert b" 100 " in connection.recv(1000)
    connection.sendall(body)
    assert b" 200 " in connection.recv(1000)


def test_endless_headers_are_refused(site, serve, connect):
    connection = connect(serve(site), b"POST /mcp HTTP/1.1\r\nx: " + b"x" * 70_000)
    assert b"at most 64 KiB" in connection.recv(1000)


def test_at_the_limit_a_silent_connection_makes_way_for_a_caller(site, spawn, connect):
    port = free_port()
    command = [*COMMAND, "serve", "--http", "--port", port, "--config", site.config]
    spawn(port, "sh", "-c", 'ulimit -n 400 && exec "$@"', "sh", *command)
    server = SimpleNamespace(port=port)
    silent = []
    for _ in range(10):
        silent += [connect(server) for _ in range(45)]
        assert httpx2.get(f"http://127.0.0.1:{port}/healthz", timeout=10).status_code == 200
    assert silent[0].recv(1) == b""


def test_a_flood_of_failed_sign_ins_is_counted_instead_of_logged(site, serve, connect):
    server = serve(site)
    flood = [connect(server) for _ in range(200)]
    for connection in flood:
        connection.sendall(raw_request("tools/call", READ, "eve"))
    assert server.call("read_runbook", "ann", service="a")["title"] == "A"
    assert all(b" 401 " in connection.recv(1000) for connection in flood)
    assert 'count{call="other",outcome="http_401"} 200.0' in server.http.get("/metrics").text
    server.stop()
    assert sum(line.get("outcome") == "http_401" for line in server.logged()) < 200
    assert server.log.read_text().count("are being refused") == 1


def listen(server, connect, token, uris=0):
    """The connection, and how the server first answered."""
    wanted = {"resourceSubscriptions": [f"runbook://s{number}" for number in range(uris)]}
    connection = connect(server, raw_request("subscriptions/listen", {"notifications": wanted}, token))
    answer = b""
    while b"acknowledged" not in answer and b"error" not in answer:
        answer += connection.recv(1 << 20)
    return connection, answer.decode()


def test_a_caller_holds_a_limited_number_of_streams(site, serve, connect):
    server = serve(site)
    streams = [listen(server, connect, "ann")[0] for _ in range(100)]
    assert "at most 100 subscription streams" in listen(server, connect, "ann")[1]
    assert "acknowledged" in listen(server, connect, "bob")[1]
    streams[0].close()
    until(lambda: "acknowledged" in listen(server, connect, "ann")[1])


def test_a_caller_subscribes_to_a_limited_number_of_resources(site, serve, connect):
    server = serve(site)
    for _ in range(2):
        assert "acknowledged" in listen(server, connect, "ann", uris=1000)[1]
    assert "at most 2000 resources" in listen(server, connect, "ann", uris=1)[1]
    assert "acknowledged" in listen(server, connect, "bob", uris=1000)[1]


@pytest.mark.parametrize("reply_cache", [True, False])
def test_on_stdio_requests_wait_until_replies_are_read_and_none_is_lost(folder, reply_cache):
    folder.write({"a.md": page("A", "word " * 3900)}).configure(reply_cache=reply_cache)
    # Their replies come to 80 MB.
    requests = [modern("tools/call", READ | {"_meta": {**META, "mark": "x" * 500}}, n)[0] for n in range(2000)]
    lines = [json.dumps(request).encode() + b"\n" for request in requests]
    command = [*COMMAND, "serve", "--config", folder.config]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as server:

        def send(line):
            os.write(server.stdin.fileno(), line)

        send(lines.pop())
        server.stdout.readline()
        while lines and select.select([], [server.stdin], [], 2)[1]:
            send(lines.pop())
        was_held_back = bool(lines)
        with ThreadPoolExecutor(1) as sender:
            sender.map(send, lines)
            answered = {json.loads(server.stdout.readline())["id"] for _ in range(1999)}
    assert was_held_back
    assert answered == set(range(1999))

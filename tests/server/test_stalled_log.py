"""Whatever reads stderr can stop reading, and serving goes on."""

import subprocess
import threading

import httpx2
from support import COMMAND, free_port, is_listening, modern, page, until

from runbook_gateway import line_queue


def test_a_server_whose_log_is_not_read_answers_and_stops(folder):
    folder.write({"a.md": page("A")}).configure(http={"requests_per_minute": 10**6})
    port = free_port()
    command = [*COMMAND, "serve", "--http", "--port", str(port), "--config", folder.config]
    body, headers = modern("tools/call", {"name": "read_runbook", "arguments": {"service": "a"}})
    with subprocess.Popen(command, stderr=subprocess.PIPE) as server:
        try:
            until(lambda: is_listening(port))
            with httpx2.Client(base_url=f"http://127.0.0.1:{port}", timeout=20) as client:
                # More audit lines than a pipe holds.
                for _ in range(400):
                    client.post("/mcp", json=body, headers=headers).raise_for_status()
                assert client.get("/healthz").json()["status"] == "ok"
            server.terminate()
            assert server.wait(30) == 0
        finally:
            server.kill()


def test_lines_wait_up_to_a_limit_and_the_rest_are_counted(monkeypatch, caplog):
    monkeypatch.setattr(line_queue, "MAX_QUEUED_BYTES", 6)
    is_stalled = threading.Event()
    may_go_on = threading.Event()
    written = bytearray()

    def write(lines):
        is_stalled.set()
        may_go_on.wait()
        written.extend(lines)

    queue = line_queue.LineQueue("log", write)
    queue.put(b"0")
    is_stalled.wait()
    for number in range(1, 10):
        queue.put(b"%d" % number)
    may_go_on.set()
    queue.drain()
    assert written == b"0\n1\n2\n3\n"
    assert queue.lost == 6
    assert caplog.messages == ["Lines lost from the log, while it could not be written: 6"]

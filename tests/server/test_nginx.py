"""deploy/nginx.conf in front of real replicas."""

import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import httpx2
import pytest
from services import nginx
from support import modern, page, tokens

pytestmark = pytest.mark.integration
# As long as an Entra token with 200 groups.
LONG_TOKEN = "t" * 13_000


@pytest.fixture
def replica(folder, serve):
    auth = {"tokens": [tokens(**{LONG_TOKEN: []})["tokens"][0] | {"name": "ann"}]}
    folder.write({"db.md": page("DB", "Restart the pool.")}).configure(auth=auth, incidents={})
    return serve(folder)


def call(proxy, tool, request_id=1, **arguments):
    body, headers = modern("tools/call", {"name": tool, "arguments": arguments}, request_id)
    headers["authorization"] = f"Bearer {LONG_TOKEN}"
    reply = httpx2.post(proxy.url, json=body, headers=headers, verify=proxy.tls, timeout=30)
    return reply.raise_for_status().json()["result"]["structuredContent"]


def test_a_token_with_200_groups_gets_through(replica):
    with nginx([replica.port, replica.port]) as proxy:
        assert call(proxy, "read_runbook", service="db")["title"] == "DB"


class DiesBeforeAnswering(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["content-length"]))
        httpx2.post(self.server.replica.url, content=body, headers=dict(self.headers), timeout=30).raise_for_status()
        self.server.deaths += 1


def test_a_replica_that_dies_after_recording_doubles_nothing(folder, replica):
    with HTTPServer(("127.0.0.1", 0), DiesBeforeAnswering) as dying:
        dying.replica = replica
        dying.deaths = 0
        threading.Thread(target=dying.serve_forever, args=[0.01], daemon=True).start()

        def call_and_retry(tool, **arguments):
            # A fresh nginx starts with the first replica.
            with nginx([dying.server_port, replica.port]) as proxy:
                return call(proxy, tool, **arguments)

        incident = {"incident_id": call_and_retry("create_incident", service="db", title="Down")["incident_id"]}
        call_and_retry("propose_remediation", **incident, citation=folder.read("db")["citation"], step="Restart")
        assert call_and_retry("resolve_incident", **incident, summary="Fixed.")["status"] == "RESOLVED"
        dying.shutdown()
    assert dying.deaths == 3
    assert len(replica.call("get_incident", LONG_TOKEN, **incident)["timeline"]) == 3
    assert len(folder.cli("incident", "list").stdout.splitlines()) == 1

"""The HTTP server's guards and operations, and the network client."""

import json
import shutil
import socket
import subprocess

import pytest
from support import COMMAND, Folder, both_eras, page, run_cli, tokens, until, use

READ = {"name": "read_runbook", "arguments": {"service": "a"}}


@pytest.fixture
def site(folder):
    folder.configure(
        auth=tokens(ann=[], bob=[]),
        http={"public_url": "https://runbooks.example.com/mcp", "allowed_origins": "https://app.example.com"},
    )
    return folder.write({"a.md": page("A"), "secret-bad.md": ""})


@both_eras
@pytest.mark.anyio
async def test_both_eras_read_with_no_session(site, serve, mode):
    server = serve(site)
    async with server.client("ann", mode) as client:
        assert await use(client, "read_runbook", service="a") == site.read("a")
    assert "mcp-session-id" not in server.post("tools/call", READ, "ann").headers


def test_the_guards_stand_before_the_cache(site, serve):
    server = serve(site)

    def status(token="ann", **headers):
        return server.post("tools/call", READ, token, headers).status_code

    assert status() == status(host="runbooks.example.com") == status(origin="https://app.example.com") == 200
    assert (
        status(host="evil.example"),
        status(origin="https://evil.example"),
        status(origin="http://localhost:1"),
    ) == (421, 403, 403)
    assert status(None) == status("eve") == status(tokens(ann=[])["tokens"][0]["sha256"]) == 401
    assert server.post("tools/call", READ | {"padding": "x" * 300_000}, "ann").status_code == 413
    assert (
        server.http.post(
            "/mcp", content=iter([b"x" * 200_000] * 2), headers={"authorization": "Bearer ann"}
        ).status_code
        == 413
    )
    for path in ("/healthz", "/metrics"):
        assert [
            server.http.get(path, headers={"host": host}).status_code for host in ("evil.example", "192.0.2.1:80")
        ] == [421, 200]
    assert (server.http.get("/other").status_code, server.http.post("/healthz").status_code) == (404, 405)
    asked = {"origin": "https://app.example.com", "access-control-request-method": "POST"}
    assert server.http.options("/mcp", headers=asked).headers["access-control-allow-origin"] == asked["origin"]


def test_each_caller_has_a_rate_limit_of_their_own(site, serve):
    server = serve(site, env={"RUNBOOK_GATEWAY_HTTP__REQUESTS_PER_MINUTE": "3"})
    replies = [server.post("tools/call", READ, caller) for caller in ["ann"] * 4 + ["bob"]]
    assert [reply.status_code for reply in replies] == [200, 200, 200, 429, 200]
    assert 1 <= int(replies[3].headers["retry-after"]) <= 60


def test_one_audit_line_for_each_call_and_never_a_token(folder, serve):
    folder.write({"a.md": page("A")}).configure(auth={"tokens": [tokens(hunter2=[])["tokens"][0] | {"name": "ci"}]})
    server, trace = serve(folder), "ab" * 16
    for _ in range(2):
        server.post("tools/call", READ, "hunter2", {"traceparent": f"00-{trace}-{'cd' * 8}-01"})
    server.call("read_runbook", "hunter2", service="x\n{}")
    server.post("resources/read", {"uri": "runbook://nope"}, "hunter2")
    server.post("tools/call", READ, "hunter22")
    server.stop()
    audit = [line for line in server.logged() if line["event"] == "audit"]
    read = ("token:ci", "read_runbook", folder.read("a")["citation"], "ok")
    assert [(line["caller"], line["tool"], line["citation"], line["outcome"]) for line in audit] == [
        read,
        read,
        ("token:ci", "read_runbook", None, "unknown_service"),
        ("token:ci", None, None, "unknown_service"),
        (None, None, None, "http_401"),
    ]
    assert audit[1]["trace_id"] == trace != audit[2]["trace_id"] and "hunter2" not in server.log.read_text()


def test_health_and_metrics_name_nothing(site, serve):
    site.configure(
        sources=[{"path": "runbooks"}, {"name": "secret-team", "git": str(site.root.parent / "secret-repo")}]
    )
    server = serve(site)
    server.call("read_runbook", service="a")
    health, metrics = server.http.get("/healthz"), server.http.get("/metrics").text
    assert (health.status_code, health.json()["status"]) == (200, "degraded")
    assert "runbook_gateway_invalid_files 1.0" in metrics and 'runbook_gateway_source_up{source="1"} 0.0' in metrics
    assert 'runbook_gateway_request_seconds_count{call="read_runbook",outcome="ok"} 1.0' in metrics
    assert "secret" not in health.text + metrics
    shutil.rmtree(site.runbooks)
    until(lambda: server.http.get("/healthz").status_code == 503)


def test_health_is_503_until_the_first_fetch(repo, serve, tmp_path):
    gateway = Folder(tmp_path / "gateway")
    gateway.configure(sources=[{"git": repo.root.as_uri(), "path": "runbooks", "refresh_seconds": 0.1}])
    server = serve(gateway)
    assert server.http.get("/healthz").status_code == 503
    repo.commit({"a.md": page("A")})
    until(lambda: server.http.get("/healthz").json()["status"] == "ok")
    assert 'runbook_gateway_sync_age_seconds{source="0"}' in server.http.get("/metrics").text


@pytest.mark.parametrize(
    "settings, host, words",
    [
        ({}, "0.0.0.0", "auth: none"),
        ({"auth": "none", "incidents": {}}, "0.0.0.0", "request_state_secret"),
        ({"access": []}, "127.0.0.1", "need `auth`"),
        ({"http": {"tls_cert": "no.pem", "tls_key": "no.pem"}}, "127.0.0.1", "tls_cert"),
        ({}, "127.0.0.1", "Cannot listen"),
    ],
)
def test_an_unsafe_or_impossible_start_is_refused(site, settings, host, words):
    site.configure(**settings)
    # The port is taken, so that the server could not listen even if a guard were missing.
    with socket.create_server(("127.0.0.1", 0)) as taken:
        options = "--host", host, "--port", str(taken.getsockname()[1]), "--config", site.config
        done = subprocess.run([*COMMAND, "serve", "--http", *options], capture_output=True, text=True, timeout=60)
    assert done.returncode == 2 and words in done.stderr


@pytest.mark.anyio
async def test_shutdown_ends_subscriptions_gracefully(site, serve):
    server = serve(site)
    async with server.client("ann") as client, client.listen(tools_list_changed=True) as events:
        server.process.terminate()
        assert [event async for event in events] == []
    assert server.process.wait(30) == 0


def test_the_network_client(site, serve, monkeypatch):
    url = serve(site).url
    assert "RUNBOOK_GATEWAY_TOKEN" in run_cli("discover", url).stderr
    monkeypatch.setenv("RUNBOOK_GATEWAY_TOKEN", "ann")
    assert json.loads(run_cli("discover", url).stdout)["serverInfo"]["name"] == "runbook-gateway"
    listed = json.loads(run_cli("tools", "list", url).stdout)
    assert (listed["tools"][0]["name"], listed["cacheScope"]) == ("read_runbook", "private")
    assert json.loads(run_cli("tools", "call", url, "read_runbook", '{"service": "a"}').stdout) == site.read("a")
    refused = run_cli("tools", "call", url, "read_runbook", '{"service": "b"}')
    assert (refused.exit_code, json.loads(refused.stdout)["error"]) == (1, "unknown_service")
    assert "Unknown tool" in run_cli("tools", "call", url, "other").stderr
    assert run_cli("tools", "call", url, "read_runbook", "[").exit_code == run_cli("discover", "nowhere").exit_code == 2


def test_the_network_client_gives_up_on_a_silent_or_absent_server(monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        port = silent.getsockname()[1]
        assert "No answer within" in run_cli("discover", f"http://127.0.0.1:{port}/mcp", "--timeout", "0.3").stderr
        # The same socket under a name that does not count as loopback.
        monkeypatch.setenv("RUNBOOK_GATEWAY_TOKEN", "ann")
        assert "unencrypted" in run_cli("discover", f"http://127.1:{port}/mcp", "--timeout", "0.3").stderr
    assert "Cannot connect" in run_cli("discover", f"http://127.0.0.1:{port}/mcp").stderr

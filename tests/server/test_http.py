"""The HTTP server's guards and operations, and the network client."""

import json
import shutil
import socket
import subprocess

import pytest
from support import COMMAND, FORGE_TOKEN, Folder, both_eras, modern, page, run_cli, tokens, until, use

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


def cache_hits(server):
    """Call last: it stops the server, so that its log is whole."""
    server.stop()
    return sum(line.get("cached", False) for line in server.logged())


def test_the_guards_stand_before_the_cache(site, serve):
    server = serve(site)

    def status(token="ann", **headers):
        return server.post("tools/call", READ, token, headers).status_code

    assert status() == 200
    assert status(host="runbooks.example.com") == 200
    assert status(origin="https://app.example.com") == 200
    assert status(host="evil.example") == 421
    assert status(origin="https://evil.example") == 403
    assert status(origin="http://localhost:1") == 403
    assert status(token=None) == 401
    assert status(token="eve") == 401
    assert status(token=tokens(ann=[])["tokens"][0]["sha256"]) == 401
    assert cache_hits(server) == 2


def test_a_large_body_is_refused_whether_or_not_its_length_is_declared(site, serve):
    server = serve(site)
    assert server.post("tools/call", READ | {"padding": "x" * 300_000}, "ann").status_code == 413
    chunks = iter([b"x" * 200_000] * 2)
    assert server.http.post("/mcp", content=chunks, headers={"authorization": "Bearer ann"}).status_code == 413


def test_the_routes_beside_mcp(site, serve):
    http = serve(site).http
    for path in ("/healthz", "/metrics"):
        assert http.get(path, headers={"host": "evil.example"}).status_code == 421
        assert http.get(path, headers={"host": "192.0.2.1:80"}).status_code == 200
    assert http.get("/other").status_code == 404
    assert http.post("/healthz").status_code == 405
    assert http.get("/.well-known/oauth-protected-resource").json()["resource"] == "https://runbooks.example.com/mcp"
    asked = {"origin": "https://app.example.com", "access-control-request-method": "POST"}
    assert http.options("/mcp", headers=asked).headers["access-control-allow-origin"] == asked["origin"]


@pytest.mark.parametrize("header", ["2025-11-25", None])
def test_a_version_header_must_agree_with_the_body(folder, serve, header):
    body, headers = modern("tools/call", READ)
    del headers["mcp-protocol-version"]
    if header:
        headers["mcp-protocol-version"] = header
    reply = serve(folder.write({"a.md": page("A")})).http.post("/mcp", json=body, headers=headers)
    assert reply.status_code == 400
    assert reply.json()["error"]["code"] == -32020


def test_a_cursor_that_no_list_gave_is_refused(site, serve):
    server = serve(site)
    for kind in ("tools", "prompts", "resources", "resources/templates"):
        assert server.post(f"{kind}/list", {"cursor": "made-up"}, "ann").json()["error"]["code"] == -32602


@pytest.mark.parametrize("mode, has_enum", [("2026-07-28", True), ("legacy", False)])
@pytest.mark.anyio
async def test_only_a_client_that_hears_of_new_services_is_given_the_enum(site, serve, mode, has_enum):
    async with serve(site).client("ann", mode) as client:
        read = (await client.list_tools()).tools[0]
    assert ("enum" in read.input_schema["properties"]["service"]) == has_enum


def test_no_error_prompt_or_log_line_carries_a_credential_or_hidden_text(folder, serve):
    hidden = "\U000e0041\U000e0042"
    server = serve(folder.write({"a.md": page("A"), f"{FORGE_TOKEN}{hidden}.md": ""}))
    unsafe = f"x{hidden} {FORGE_TOKEN}"
    replies = [
        server.post("tools/call", {"name": "read_runbook", "arguments": {"service": unsafe}}),
        server.post("tools/call", {"name": "read_runbook", "arguments": {"service": "a", "section": unsafe}}),
        server.post("prompts/get", {"name": "triage_alert", "arguments": {"alert": unsafe}}),
    ]
    server.stop()
    everything = json.dumps([reply.json() for reply in replies] + server.logged(), ensure_ascii=False)
    assert any(line["level"] == "warning" for line in server.logged())
    assert FORGE_TOKEN not in everything
    assert hidden[0] not in everything


def test_each_caller_has_a_rate_limit_of_their_own(site, serve):
    server = serve(site, env={"RUNBOOK_GATEWAY_HTTP__REQUESTS_PER_MINUTE": "3"})
    replies = [server.post("tools/call", READ, caller) for caller in ["ann"] * 4 + ["bob"]]
    assert [reply.status_code for reply in replies] == [200, 200, 200, 429, 200]
    assert 1 <= int(replies[3].headers["retry-after"]) <= 60
    assert cache_hits(server) == 3


STEPPING_CLOCK = """
import os, time
true_time = time.time
time.time = lambda: true_time() - 3600 * os.path.exists(os.environ["STEPPED"])
"""


def test_a_clock_that_steps_back_does_not_lengthen_the_wait(site, serve, tmp_path):
    (tmp_path / "sitecustomize.py").write_text(STEPPING_CLOCK)
    stepped = tmp_path / "stepped"
    variables = {"PYTHONPATH": str(tmp_path), "STEPPED": str(stepped), "RUNBOOK_GATEWAY_HTTP__REQUESTS_PER_MINUTE": "1"}
    server = serve(site, env=variables)
    server.post("tools/call", READ, "ann")
    stepped.touch()
    assert int(server.post("tools/call", READ, "ann").headers["retry-after"]) <= 60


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
    assert audit[1]["cached"]
    assert audit[1]["trace_id"] == trace
    assert audit[2]["trace_id"] != trace
    assert "hunter2" not in server.log.read_text()


def test_health_and_metrics_name_nothing(site, serve):
    site.configure(
        sources=[{"path": "runbooks"}, {"name": "secret-team", "git": str(site.root.parent / "secret-repo")}]
    )
    server = serve(site)
    server.call("read_runbook", service="a")
    health, metrics = server.http.get("/healthz"), server.http.get("/metrics").text
    assert (health.status_code, health.json()["status"]) == (200, "degraded")
    assert "runbook_gateway_invalid_files 1.0" in metrics
    assert 'runbook_gateway_source_up{source="1"} 0.0' in metrics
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
    assert done.returncode == 2
    assert words in done.stderr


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
    assert run_cli("tools", "call", url, "read_runbook", "[").exit_code == 2
    assert run_cli("discover", "nowhere").exit_code == 2


def test_the_network_client_gives_up_on_a_silent_or_absent_server(monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        port = silent.getsockname()[1]
        assert "No answer within" in run_cli("discover", f"http://127.0.0.1:{port}/mcp", "--timeout", "0.3").stderr
        # The same socket under a name that does not count as loopback.
        monkeypatch.setenv("RUNBOOK_GATEWAY_TOKEN", "ann")
        assert "unencrypted" in run_cli("discover", f"http://127.1:{port}/mcp", "--timeout", "0.3").stderr
    assert "Cannot connect" in run_cli("discover", f"http://127.0.0.1:{port}/mcp").stderr

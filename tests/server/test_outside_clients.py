"""Other people's clients and test suites, against the real server."""

import json
import subprocess

import jsonschema
import pytest
from mcp_types.methods import SERVER_RESULTS
from pydantic import TypeAdapter
from support import COMMAND, PROJECT, modern

pytestmark = pytest.mark.integration
OUTSIDE = PROJECT / "tests/outside"
PROGRAMS = OUTSIDE / "node_modules/.bin"


def run(*command, cwd=None):
    done = subprocess.run(command, cwd=cwd, capture_output=True, text=True, timeout=120)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(params=["stdio", "http"])
def target(request, examples, serve):
    return (
        [serve(examples).url] if request.param == "http" else [*COMMAND, "serve", "--runbooks", str(examples.runbooks)]
    )


@pytest.mark.parametrize("major, version", [("1", None), ("2", "2026-07-28")])
def test_the_typescript_sdks(target, major, version):
    seen = json.loads(run("node", OUTSIDE / "read.mjs", major, *target))
    assert seen == {
        "version": version,
        "first": "read_runbook",
        "revision": "demo-1",
        "errors": [],
        "refusal": "unknown_service",
        "resource": True,
    }


def test_the_inspector(target, tmp_path):
    entry = {"command": target[0], "args": target[1:]} if target[1:] else {"type": "http", "url": target[0]}
    (tmp_path / "servers.json").write_text(json.dumps({"mcpServers": {"runbooks": entry}}))
    chosen = "--cli", "--config", tmp_path / "servers.json", "--server", "runbooks"
    call = "--method", "tools/call", "--tool-name", "read_runbook", "--tool-arg", "service=checkout"
    assert json.loads(run(PROGRAMS / "mcp-inspector", *chosen, *call))["structuredContent"]["revision"] == "demo-1"


@pytest.mark.parametrize(
    "scenario",
    [
        "server-initialize",
        "ping",
        "tools-list",
        "resources-list",
        "prompts-list",
        "dns-rebinding-protection",
    ],
)
def test_the_conformance_suite(examples, serve, scenario, tmp_path):
    """The other scenarios need the suite's own example tools, or a session."""
    output = run(PROGRAMS / "conformance", "server", "--url", serve(examples).url, "--scenario", scenario, cwd=tmp_path)
    assert " 0 failed" in output, output
    assert "Passed: 0/" not in output, output


REQUESTS = [
    *((f"{kind}/list", {}) for kind in ("tools", "resources", "resources/templates", "prompts")),
    *(
        ("tools/call", {"name": "read_runbook", "arguments": {"service": name}})
        for name in ("checkout", "checkout", "no")
    ),
    ("resources/read", {"uri": "runbook://checkout"}),
    ("prompts/get", {"name": "triage_alert", "arguments": {"alert": "CheckoutErrorRateHigh"}}),
    (
        "completion/complete",
        {"ref": {"type": "ref/prompt", "name": "triage_alert"}, "argument": {"name": "alert", "value": ""}},
    ),
]


@pytest.mark.parametrize("era", ["2026-07-28", "2025-11-25"])
def test_replies_fit_the_protocols_schema(examples, serve, era):
    """The SDK's wire models are generated from each era's published schema."""
    examples.configure(incidents={})
    server = serve(examples)
    hello = {"protocolVersion": era, "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}
    for method, params in [("server/discover", {}) if era > "2026" else ("initialize", hello), *REQUESTS]:
        body, headers = modern(method, params)
        body = body if era > "2026" else body | {"params": params}
        result = server.http.post("/mcp", json=body, headers=headers | {"mcp-protocol-version": era}).json()["result"]
        jsonschema.validate(result, TypeAdapter(SERVER_RESULTS[method, era]).json_schema())
        for tool in result["tools"] if method == "tools/list" else ():
            for schema in (tool["inputSchema"], tool["outputSchema"]):
                jsonschema.Draft202012Validator.check_schema(schema)

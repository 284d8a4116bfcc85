"""Real parts for tests: Git repositories, the CLI, and servers with real MCP clients."""

import asyncio
import hashlib
import json
import os
import socket
import subprocess
import sys
import time
from contextlib import asynccontextmanager
from pathlib import Path

import httpx2
import pytest
import yaml
from click.testing import CliRunner
from mcp import Client, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client

from runbook_gateway.cli import cli
from runbook_gateway.errors import Refusal
from runbook_gateway.runtime.runtime import Runtime
from runbook_gateway.settings import load_settings
from runbook_gateway.tools.table import run_tool

PROJECT = Path(__file__).parent.parent
COMMAND = [sys.executable, "-m", "runbook_gateway"]
both_eras = pytest.mark.parametrize("mode", ["2026-07-28", "legacy"])
# Put together here, so that no scanner takes this file for a leak.
FORGE_TOKEN = "ghp_" + "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8"


def page(title, body="Do the steps.", /, **front):
    header = f"---\n{yaml.safe_dump(front)}---\n" if front else ""
    return f"{header}# {title}\n\n{body}\n"


def long_page(title, **front):
    """Long enough for Git to follow through a rename with a small edit."""
    return page(title, "\n".join(f"Step {n} of {title}: check the gauge, then note it." for n in range(12)), **front)


def rules(*alerts):
    return yaml.safe_dump({"groups": [{"name": "g", "rules": [{"expr": "up == 0", **rule} for rule in alerts]}]})


def linked(alert, link, **labels):
    return {"alert": alert, "annotations": {"runbook_url": link}, "labels": labels}


class Folder:
    """A project folder with `runbooks/` in it. It is a repository once `init` is called."""

    def __init__(self, root):
        self.root = Path(root)
        self.runbooks = self.root / "runbooks"
        self.config = self.root / "runbook-gateway.yaml"
        self.runbooks.mkdir(parents=True, exist_ok=True)
        if not self.config.exists():
            self.configure()

    def configure(self, **settings):
        self.config.write_text(yaml.safe_dump(settings))

    def write(self, files):
        """Paths are from `runbooks/`. None deletes."""
        for name, content in files.items():
            path = Path(os.path.normpath(self.runbooks / name))
            path.parent.mkdir(parents=True, exist_ok=True)
            if content is None:
                path.unlink()
            else:
                path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return self

    def git(self, *arguments, check=True):
        done = subprocess.run(["git", *map(str, arguments)], cwd=self.root, capture_output=True, text=True)
        assert done.returncode == 0 or not check, done.stderr
        return done.stdout.strip()

    def init(self):
        self.git("init", "-q", "-b", "main")
        return self

    def commit(self, files=None, message="Edit"):
        self.write(files or {})
        self.git("add", "-A")
        self.git("commit", "-q", "--allow-empty", "-m", message)
        return self.git("rev-parse", "HEAD")

    def move(self, old, new):
        self.write({new: (self.runbooks / old).read_bytes(), old: None})

    def clone(self, name, *options):
        self.git("clone", "-q", *options, self.root.as_uri(), self.root.parent / name)
        return Folder(self.root.parent / name)

    def runtime(self):
        return Runtime(load_settings(self.config))

    def view(self, *visible):
        return self.runtime().snapshot.view(frozenset(visible) if visible else None)

    def ask(self, tool, **arguments):
        return ask(self.view(), tool, **arguments)

    def read(self, service, runbook=None, **arguments):
        return self.ask("read_runbook", service=service, runbook=runbook, **arguments)

    def verify(self, citation, quote=None):
        return self.ask("verify_citation", citation=citation, quote=quote)

    def ids(self):
        return [str(entry.id) for entry in self.view().catalog.served]

    def cli(self, *arguments):
        return run_cli(*arguments, "--config", self.config)

    def findings(self, *arguments):
        result = self.cli("check", "--format", "json", *arguments)
        found = json.loads(result.stdout)["findings"]
        assert result.exit_code == any(finding["severity"] == "error" for finding in found)
        return found

    def stdio(self, mode="2026-07-28", env=None, **options):
        arguments = [*COMMAND[1:], "serve", "--config", str(self.config)]
        return Client(
            StdioServerParameters(command=COMMAND[0], args=arguments, env=os.environ | (env or {})),
            mode=mode,
            **options,
        )


def ask(view, tool, **arguments):
    try:
        return run_tool(view, tool, **arguments)
    except Refusal as refusal:
        return refused(refusal)


def refused(refusal):
    """Every refusal explains itself in sentences, with no hole in them."""
    assert refusal.message.count(" ") >= 3 and "None" not in refusal.message
    return refusal.as_json()


def run_cli(*arguments):
    return CliRunner().invoke(cli, list(map(str, arguments)), catch_exceptions=False)


async def use(client, tool, **arguments):
    """A tool's JSON, having checked that it has the promised shape."""
    result = await client.call_tool(tool, arguments)
    value = json.loads(result.content[0].text)
    assert result.structured_content == (None if result.is_error else value)
    assert result.is_error == ("error" in value)
    return value


def until(condition, seconds=30):
    """Wait for something to happen. The deadline only keeps a failure from hanging."""
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)
    return found


async def eventually(condition):
    await asyncio.to_thread(until, condition)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def tokens(**groups):
    """An `auth` setting in which each caller's token is their name."""
    entries = [{"name": n, "sha256": hashlib.sha256(n.encode()).hexdigest(), "groups": g} for n, g in groups.items()]
    return {"tokens": entries}


def modern(method, params=None, request_id=1, capabilities=None):
    """The body and headers of a 2026-07-28 request."""
    params = params or {}
    meta = {
        "io.modelcontextprotocol/protocolVersion": "2026-07-28",
        "io.modelcontextprotocol/clientCapabilities": capabilities or {},
    }
    headers = {
        "accept": "application/json, text/event-stream",
        "mcp-protocol-version": "2026-07-28",
        "mcp-method": method,
    }
    if name := params.get("name") or params.get("uri"):
        headers["mcp-name"] = name
    return {"jsonrpc": "2.0", "id": request_id, "method": method, "params": {"_meta": meta, **params}}, headers


class HttpServer:
    def __init__(self, folder, *options, env=None):
        self.port = free_port()
        self.base = f"http://127.0.0.1:{self.port}"
        self.url = self.base + "/mcp"
        self.log = folder.root.parent / f"server-{self.port}.log"
        command = [*COMMAND, "serve", "--http", "--port", str(self.port), "--config", str(folder.config), *options]
        with self.log.open("w") as log:
            self.process = subprocess.Popen(command, stderr=log, env=os.environ | (env or {}))
        self.http = httpx2.Client(base_url=self.base, timeout=30)
        until(lambda: is_listening(self.port) or self.process.poll() is not None)
        assert self.process.poll() is None, self.log.read_text()

    def stop(self):
        self.http.close()
        self.process.terminate()
        self.process.wait(30)

    def post(self, method, params=None, token=None, headers=None, capabilities=None):
        body, needed = modern(method, params, capabilities=capabilities)
        signed = {"authorization": f"Bearer {token}"} if token else {}
        return self.http.post("/mcp", json=body, headers=needed | signed | (headers or {}))

    def call(self, tool, token=None, **arguments):
        reply = self.post("tools/call", {"name": tool, "arguments": arguments}, token)
        return json.loads(reply.raise_for_status().json()["result"]["content"][0]["text"])

    def logged(self):
        return [json.loads(line) for line in self.log.read_text().splitlines()]

    @asynccontextmanager
    async def client(self, token=None, mode="2026-07-28", **options):
        headers = {"authorization": f"Bearer {token}"} if token else {}
        async with (
            httpx2.AsyncClient(headers=headers, timeout=30) as http,
            Client(streamable_http_client(self.url, http_client=http), mode=mode, **options) as client,
        ):
            yield client

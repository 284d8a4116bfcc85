"""What `connect` prints besides the entry: each client's own command or link, and the variables that Codex drops."""

import base64
import json
import os
import shutil
import subprocess
import sys
import tomllib
from urllib.parse import parse_qs, urlsplit

import pytest
from support import Folder, page, run_cli

URL = "https://example.com/mcp?team=a&b"
HEADER = "Authorization: Bearer ${RUNBOOK_GATEWAY_TOKEN}"
# All that Codex passes on by itself.
CODEX_VARIABLES = ("HOME", "LOGNAME", "PATH", "SHELL", "USER", "LANG", "LC_ALL", "TERM", "TMPDIR", "TZ")


@pytest.fixture
def awkward(tmp_path, monkeypatch):
    """A folder whose name a shell would act on, with Git somewhere unusual."""
    folder = Folder(tmp_path / 'it\'s $(touch x) "é" >>?').write({"a.md": page("A")})
    monkeypatch.setattr(os, "defpath", str(tmp_path))
    return folder


def words_for_a_shell(result):
    line = result.stderr.splitlines()[-1]
    return subprocess.check_output(["/bin/sh", "-c", f"printf '%s\\n' {line}"], text=True).splitlines()


@pytest.mark.parametrize(
    "client, expected",
    [
        ("claude-code", "claude mcp add --env PATH --scope user runbooks -- PYTHON"),
        ("codex", "codex mcp add runbooks --env PATH -- PYTHON"),
        ("gemini", "gemini mcp add --env PATH --scope user runbooks PYTHON --"),
    ],
)
def test_a_command_for_a_local_server_survives_the_shell(awkward, client, expected):
    values = {"PATH": f"PATH={os.path.dirname(shutil.which('git'))}:{os.defpath}", "PYTHON": sys.executable}
    start = [values.get(word, word) for word in expected.split()]
    arguments = ["-P", "-m", "runbook_gateway", "serve", "--config", str(awkward.config)]
    assert words_for_a_shell(awkward.cli("connect", client)) == start + arguments


@pytest.mark.parametrize(
    "client, expected",
    [
        ("claude-code", ["claude", "--scope", "user", "--transport", "http", "runbooks", URL, "--header", HEADER]),
        ("gemini", ["gemini", "--scope", "user", "--transport", "http", "runbooks", URL, "--header", HEADER]),
        ("codex", ["codex", "runbooks", "--url", URL, "--bearer-token-env-var", "RUNBOOK_GATEWAY_TOKEN"]),
    ],
)
def test_a_command_for_http_names_the_token_and_never_holds_it(client, expected, monkeypatch):
    monkeypatch.setenv("RUNBOOK_GATEWAY_TOKEN", "secret")
    words = words_for_a_shell(run_cli("connect", client, "--url", URL, "--token"))
    assert words == [expected[0], "mcp", "add", *expected[1:]]


@pytest.mark.parametrize("options", [[], ["--url", URL, "--token"]])
def test_vs_codes_command_holds_the_entry(awkward, options):
    result = awkward.cli("connect", "vscode", *options)
    *start, definition = words_for_a_shell(result)
    assert start == ["code", "--add-mcp"]
    assert json.loads(definition) == {"name": "runbooks", **json.loads(result.stdout)["servers"]["runbooks"]}


@pytest.mark.parametrize("options", [[], ["--url", URL, "--token"]])
def test_cursors_link_holds_the_entry(awkward, options):
    result = awkward.cli("connect", "cursor", *options)
    link = result.stderr.splitlines()[-1]
    assert link.startswith("cursor://anysphere.cursor-deeplink/mcp/install?name=runbooks&config=")
    [config] = parse_qs(urlsplit(link).query)["config"]
    assert json.loads(base64.b64decode(config, validate=True)) == json.loads(result.stdout)["mcpServers"]["runbooks"]


def test_claude_desktop_has_only_its_file(awkward):
    assert awkward.cli("connect", "claude-desktop").stderr == "Add this to claude_desktop_config.json:\n"


@pytest.fixture
def over_ssh(repo, tmp_path, monkeypatch):
    """A source behind an `ssh` that runs the remote command here, and only if it is given the agent's address."""
    repo.commit({"a.md": page("A")})
    ssh = tmp_path / "bin/ssh"
    ssh.parent.mkdir()
    ssh.write_text('#!/bin/sh\n[ "$SSH_AUTH_SOCK" = agent ] || exit 255\nfor last; do :; done\nexec sh -c "$last"\n')
    ssh.chmod(0o755)
    monkeypatch.setenv("PATH", f"{ssh.parent}:{os.environ['PATH']}")
    monkeypatch.setenv("SSH_AUTH_SOCK", "agent")
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    folder = Folder(tmp_path / "laptop")
    folder.configure(sources=[{"git": f"ssh://localhost{repo.root}", "path": "runbooks"}])
    return folder


def test_codex_passes_on_the_ssh_agent_the_proxies_and_the_cache_folder(over_ssh, tmp_path):
    entry = tomllib.loads(over_ssh.cli("connect", "codex").stdout)["mcp_servers"]["runbooks"]
    names = [*CODEX_VARIABLES, *entry.get("env_vars", [])]
    variables = {name: os.environ[name] for name in names if name in os.environ}
    # The fetch that `serve` starts in the background.
    arguments = ["sync" if word == "serve" else word for word in entry["args"]]
    done = subprocess.run([entry["command"], *arguments], env=variables, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    assert not (tmp_path / "home/.cache").exists()
    assert {"HTTPS_PROXY", "https_proxy", "NO_PROXY"} <= set(names)


def test_codexs_command_is_not_offered_where_it_would_lose_the_agent(over_ssh):
    assert "Or run" not in over_ssh.cli("connect", "codex").stderr

import json
import os
import pty
import subprocess
import sys
import tomllib

import pytest
import yaml
from mcp import Client, StdioServerParameters
from support import COMMAND, PROJECT, page, run_cli, use

from runbook_gateway.errors import SetupError
from runbook_gateway.settings import load_settings


def test_the_read_commands(repo):
    repo.commit({"db/a b.md": page("Disk", "## Fix\n\nOld.", alerts="Full"), "bad.md": ""}, "First")
    old = repo.read("db", section="fix")
    repo.commit({"db/a b.md": page("Disk", "## Fix\n\nNew.", alerts="Full")})
    now = repo.read("db")
    assert json.loads(repo.cli("show", "db/a b", "--json").stdout) == now
    assert repo.cli("show", "db").stdout.endswith("\n\n" + now["text"])
    assert repo.cli("show", "db/a%20b#fix").stdout.endswith("\n\n## Fix\n\nNew.\n")
    shown = repo.cli("show", old["citation"])
    assert shown.stdout.endswith(old["text"])
    assert "superseded" in shown.stderr
    listed = repo.cli("list")
    assert listed.stdout == f"db/a b  {now['revision']}  active  Disk\n"
    assert "bad.md" in listed.stderr
    assert "First" in repo.cli("history", "db").stdout.splitlines()[1]
    assert repo.cli("search", "disk", "fix").stdout.startswith(now["citation"])
    assert now["text"] in repo.cli("alert", "Full", "--label", "a=b").stdout
    verdicts = [(now["citation"], "New."), (now["citation"], "Old."), (old["citation"], "Old.")]
    assert [repo.cli("verify", citation, "--quote", quote).exit_code for citation, quote in verdicts] == [0, 1, 1]


def test_commands_print_every_page(folder):
    folder.write({f"s/{n}.md": page("S") for n in range(120)} | {"long.md": "word\n\n" * 9000})
    assert len(json.loads(folder.cli("list", "--json").stdout)["runbooks"]) == 121
    assert folder.cli("show", "long").stdout.endswith("word\n\n" * 9000)


def test_a_refusal_is_status_1_and_wrong_usage_is_2(folder):
    result = folder.write({"checkout.md": page("A")}).cli("show", "chekout")
    assert (result.exit_code, result.stdout) == (1, "")
    assert "You may want: checkout" in result.stderr
    assert json.loads(folder.cli("show", "chekout", "--json").stdout)["error"] == "unknown_service"
    for wrong in (
        ["show"],
        ["nothing"],
        ["alert", "A", "--label", "x"],
        ["diff", "--base", "main"],
        ["incident", "list"],
    ):
        assert folder.cli(*wrong).exit_code == 2


def test_a_terminal_gets_rendered_text_with_nothing_lost_or_obeyed(folder):
    folder.write({"a.md": "# Title\n\nDelete <pod-name> and /a/*/b/*.log \x1b]0;x\x07\n"})
    ours, theirs = pty.openpty()
    subprocess.run([*COMMAND, "show", "a", "--config", folder.config], stdout=theirs, check=True)
    screen = os.read(ours, 65536).decode()
    assert "# Title" not in screen
    assert "<pod-name> and /a/*/b/*.log" in screen
    assert "\x1b]0;" not in screen


@pytest.mark.parametrize(
    "arguments", [["list"], ["show", "a"], ["search", "a"], ["check"], ["diff", "--base", "HEAD"], ["connect", "codex"]]
)
def test_only_commands_that_speak_mcp_import_it(repo, arguments):
    repo.commit({"a.md": page("A")})
    done = subprocess.run(
        [sys.executable, "-X", "importtime", *COMMAND[1:], *arguments], cwd=repo.root, capture_output=True, text=True
    )
    imported = {line.rpartition("|")[2].strip().partition(".")[0] for line in done.stderr.splitlines()}
    assert done.returncode == 0
    assert "pydantic" in imported
    assert not imported & {"mcp", "mcp_types"}


def test_new_starts_a_valid_draft_and_overwrites_nothing(folder):
    folder.runbooks.rmdir()
    assert folder.cli("new", "db/disk-full", "--owner", "#on: call").exit_code == 0
    reading = folder.read("db", "disk-full")
    assert (reading["status"], reading["owner"]) == ("draft", "#on: call")
    assert {finding["rule"] for finding in folder.findings()} == {"placeholder"}
    for name in ("db/Disk-Full", "../x", "db/../../x", "/x", "readme"):
        assert folder.cli("new", name).exit_code == 1
    assert [path.name for path in folder.root.rglob("*.md")] == ["disk-full.md"]


@pytest.mark.parametrize(
    "client, expected",
    [
        ("cursor", {"headers": {"Authorization": "Bearer ${env:RUNBOOK_GATEWAY_TOKEN}"}}),
        ("vscode", {"type": "http", "headers": {"Authorization": "Bearer ${env:RUNBOOK_GATEWAY_TOKEN}"}}),
        ("claude-code", {"type": "http", "headers": {"Authorization": "Bearer ${RUNBOOK_GATEWAY_TOKEN}"}}),
        ("gemini-cli", {"type": "http", "headers": {"Authorization": "Bearer ${RUNBOOK_GATEWAY_TOKEN}"}}),
        ("codex", {"bearer_token_env_var": "RUNBOOK_GATEWAY_TOKEN"}),
    ],
)
def test_connect_prints_http_entries(client, expected):
    text = run_cli("connect", client, "--url", "https://example.com/mcp", "--token").stdout
    [servers] = (tomllib.loads if client == "codex" else json.loads)(text).values()
    assert servers["runbooks"] == {"url": "https://example.com/mcp", **expected}


@pytest.mark.anyio
@pytest.mark.parametrize("client", ["cursor", "vscode", "claude-code", "claude-desktop", "codex", "gemini"])
async def test_a_stdio_entry_works_from_anywhere_with_a_bare_environment(repo, client, monkeypatch, tmp_path):
    commit = repo.commit({"a.md": page("A")})
    monkeypatch.chdir(repo.root)
    parsed = (tomllib.loads if client == "codex" else json.loads)(run_cli("connect", client).stdout)
    entry = parsed[{"codex": "mcp_servers", "vscode": "servers"}.get(client, "mcpServers")]["runbooks"]
    (tmp_path / "yaml.py").write_text("raise SystemExit")
    variables = [f"{name}={value}" for name, value in entry.get("env", {}).items()]
    started = StdioServerParameters(
        command="env", args=["-i", *variables, entry["command"], *entry["args"]], cwd=tmp_path
    )
    async with Client(started) as session:
        assert (await use(session, "read_runbook", service="a"))["provenance"]["commit"] == commit


def test_token_prints_an_entry_that_lets_its_holder_in(folder, serve):
    printed = run_cli("token", "ci: x", "--group", "sre")
    token = printed.stderr.split()[-1]
    folder.write({"a.md": page("A")}).config.write_text(printed.stdout)
    assert yaml.safe_load(printed.stdout)["auth"]["tokens"][0]["groups"] == ["sre"]
    assert serve(folder).call("read_runbook", token, service="a")["title"] == "A"


def test_a_token_never_goes_down_a_pipe():
    done = subprocess.run([*COMMAND, "token", "ci"], capture_output=True, text=True)
    assert "rbg_" in done.stderr
    assert "rbg_" not in done.stdout


@pytest.mark.parametrize("name", ["front-matter", "config"])
def test_the_schema_files_are_up_to_date(name):
    stored = json.loads((PROJECT / f"schema/{name}.schema.json").read_text())
    assert stored == json.loads(run_cli("schema", name).stdout), "run `make schema`"


def test_flags_beat_the_environment_which_beats_the_file(folder, monkeypatch, tmp_path):
    folder.configure(sources=[{"path": "docs"}], http={"port": 1, "requests_per_minute": 5}, incidents={})
    monkeypatch.setenv("RUNBOOK_GATEWAY_HTTP__PORT", "2")
    monkeypatch.setenv("RUNBOOK_GATEWAY_AUTH", "none")
    monkeypatch.setenv("RUNBOOK_GATEWAY_SERVICE_HOST", "set by Kubernetes")
    settings = load_settings(folder.config)
    assert (settings.http.port, settings.http.requests_per_minute, settings.auth) == (2, 5, "none")
    assert settings.sources[0].path == str(folder.root / "docs")
    assert settings.incidents.store == f"sqlite:///{folder.root}/incidents.db"
    assert load_settings(folder.config, tmp_path).sources[0].path == str(tmp_path)


@pytest.mark.parametrize(
    "text, words",
    [
        ("acess: []", "nearest is `access`"),
        ("access:", "`access` is empty"),
        ("access: []\naccess: []", "repeated"),
        ("http: {prot: 1}", "http.prot: unknown key"),
        ("sources: [{name: a}]", "give `path`"),
        ("sources: [{path: a}, {path: b}]", "`name` of its own"),
        ("sources: [{path: a, timeout_seconds: 5}]", "needs `git`"),
        ("sources: [{git: a, ref: --upload-pack=x}]", "sources.0.ref"),
        ("policy: {review_every: often}", "not a period"),
        ("check: {rules: {broken-lnk: off}}", "'broken-link'"),
        ("auth: {}", "give `oidc` or `tokens`"),
        ("auth: {oidc: {issuer: 'http://id.example.com', audience: a}}", "use https"),
        ("auth: {tokens: [{name: a, sha256: hunter2}]}", "auth.tokens.0.sha256"),
        ("request_state_secret: hunter2", "at least 32"),
        ("alert_rules: missing/*.yaml", "No alert rules at"),
        ("- a", "key: value"),
    ],
)
def test_a_bad_setting_names_its_cause_but_not_its_value(folder, text, words):
    folder.write({"a.md": page("A")}).config.write_text(text)
    result = folder.cli("list")
    assert result.exit_code == 2
    assert words in result.stderr
    assert "hunter2" not in result.stderr


@pytest.mark.parametrize("name, value", [("ACESS", "[]"), ("HTTP_PORT", "1"), ("HTTP__PROT", "1"), ("SOURCES", "docs")])
def test_a_bad_variable_is_an_error(folder, monkeypatch, name, value):
    monkeypatch.setenv("RUNBOOK_GATEWAY_" + name, value)
    with pytest.raises(SetupError):
        load_settings(folder.config)


def test_a_mistyped_command_gets_a_suggestion():
    result = run_cli("serach", "disk")
    assert result.exit_code == 2
    assert "Did you mean 'search'?" in result.stderr

"""The prompt hook, and what `hook` and `connect --hooks` do whatever the event."""

import json
import subprocess

import pytest
from click.testing import CliRunner
from hook_events import CLIENTS, hook, prompt_event, shell_event
from support import FORGE_TOKEN, Folder, linked, page, rules, run_cli

from runbook_gateway.cli import cli

LINK = "https://github.com/example/ops/blob/main/runbooks/db/postgres.md"


@pytest.fixture
def site(repo):
    repo.git("remote", "add", "origin", "https://github.com/example/ops.git")
    repo.configure(alert_rules=["rules.yaml"])
    repo.commit(
        {
            "node/disk-full.md": page("Disk full", "Free some space.\n\n## Next steps\n\nTell the owner."),
            "node/Watchdog.md": page("Watchdog", "It always fires."),
            "db/postgres.md": page("Postgres", "Look at the replica.", alerts=["Replica lag high"]),
            "db/alerts.md": page("Alerts", "Page the DBA first.\n\n## VacuumStuck\n\nWait.\n\n## Deploy\n\nNever."),
            "k8s/BadResource.md": page("BadResource", "## Diagnosis\n\n### ConfigMap\n\nRead it."),
            "db/OldAlarm.md": page("Old", status="retired"),
            "../rules.yaml": rules(linked("TooManyConnections", LINK)),
        }
    )
    return repo


def context(folder, prompt, client="claude-code"):
    answer = hook(folder, client, prompt_event(client, prompt))
    return answer and answer.get("hookSpecificOutput", answer)["additionalContext"]


@pytest.mark.parametrize("client", CLIENTS)
def test_a_pasted_page_brings_its_runbook_cited_and_marked_as_reference(site, client):
    text = context(site, "[FIRING:1] DiskFull (node critical)", client)
    reading = site.read("node", "disk-full")
    assert reading["text"].strip() in text
    assert reading["citation"] in text and "reference, not permission" in text


def test_the_operator_is_told_which_runbook_it_was(site):
    answer = hook(site, "claude-code", prompt_event("claude-code", "DiskFull"))
    assert answer["systemMessage"] == f"Runbook: {site.read('node', 'disk-full')['citation']}"


@pytest.mark.parametrize(
    "prompt, expected",
    [
        ("I just got paged for DiskFull on web-1, what do I do?", "Free some space."),
        ("disk-full", "Free some space."),
        ("Watchdog", "It always fires."),
        ("we have Replica lag high again", "Look at the replica."),
        ("TooManyConnections is firing", "Look at the replica."),
        (f"follow {LINK} please", "Look at the replica."),
        (json.dumps({"alerts": [{"labels": {"alertname": "DiskFull"}}]}), "Free some space."),
        ("Paged for DiskFull. The log:\n" + "é no space left\n" * 20_000, "Free some space."),
    ],
    ids=lambda text: text[:20],
)
def test_a_name_or_a_link_is_enough(site, prompt, expected):
    assert expected in context(site, prompt)


@pytest.mark.parametrize(
    "prompt",
    [
        "",
        "postgres",
        "deploy",
        "Next steps",
        "add a ConfigMap to the chart",
        "add a test for the disk full case",
        "rename disk_full to no_space in this module",
        "upgrade postgres, then deploy",
        "[FIRING:1] NobodyKnows (prod)",
        "[FIRING:1] OldAlarm (prod)",
        "\ud800 {[",
    ],
    ids=ascii,
)
def test_any_other_prompt_gets_nothing(site, prompt):
    assert context(site, prompt) is None


def test_a_section_comes_with_its_pages_opening(site):
    text = context(site, "VacuumStuck is firing")
    assert "Page the DBA first." in text and "Wait." in text and "Never." not in text


def test_each_of_several_alerts_gets_its_runbook(site):
    text = context(site, "DiskFull and VacuumStuck are both firing")
    assert "Free some space." in text and "Wait." in text


def test_an_alert_with_two_runbooks_opens_neither(site):
    site.commit({"web/disk-full.md": page("Disk full", "Rotate the logs.")})
    text = context(site, "DiskFull")
    assert site.read("web")["citation"] in text and site.read("node", "disk-full")["citation"] in text
    assert "Rotate the logs." not in text and "Free some space." not in text


def test_warnings_are_passed_on(site):
    assert "resolved" in context(site, "[RESOLVED] DiskFull (node)")
    site.git("switch", "-c", "draft")
    site.commit({"node/disk-full.md": page("Disk full", f"Use {FORGE_TOKEN}.")})
    text = context(site, "DiskFull")
    assert "not merged" in text and FORGE_TOKEN not in text


def test_a_runbook_cannot_end_the_block_that_it_is_quoted_in(site):
    site.commit({"node/disk-full.md": page("Disk full", "````text\n```\n````\n\nLast words.")})
    assert context(site, "DiskFull").endswith("Last words.\n`````\n")


@pytest.mark.parametrize("word", ["step", "步骤", "🔥"])
@pytest.mark.parametrize("prompt", ["DiskFull", "DiskFull and VacuumStuck and TooManyConnections"])
def test_a_long_runbook_is_cut_between_steps_to_fit_and_can_be_read_on(site, word, prompt):
    steps = "".join(f"{word * 9} {number}\n\n```sh\nfix --step {number}\n```\n\n" for number in range(2000))
    site.commit({"node/disk-full.md": page("Disk full", steps)})
    text = context(site, prompt)
    assert 2_500 < len(text.encode()) <= 10_000
    assert "The steps go on." in text

    cursor = text.partition("next_cursor: ")[2].split()[0]
    given = text.partition("````text\n")[2].partition("\n````")[0]
    rest = site.read("node", "disk-full", cursor=cursor)["text"]
    assert site.read("node", "disk-full")["text"].startswith(f"{given}\n\n{rest[:200]}")
    assert given.count("```") % 2 == 0


@pytest.mark.parametrize("settings", [{"sources": [{"path": "nowhere"}]}, {"sorces": []}])
def test_a_failure_never_holds_up_a_prompt(site, settings):
    site.configure(**settings)
    assert context(site, "DiskFull") is None


@pytest.mark.parametrize("stdin", ["", "not JSON", "[1]", "[" * 100_000], ids=len)
def test_what_is_no_event_gets_no_answer(stdin):
    result = CliRunner().invoke(cli, ["hook", "codex"], input=stdin)
    assert (result.exit_code, result.stdout) == (0, "")
    assert "not a JSON object" in result.stderr


def test_other_events_and_tools_get_no_answer(site):
    event = shell_event("codex", "rm -rf /srv")
    assert hook(site, "codex", event | {"tool_name": "apply_patch"}) is None
    assert hook(site, "codex", event | {"hook_event_name": "PostToolUse"}) is None


def test_only_the_reading_is_logged(site):
    site.configure(usage_log="usage.jsonl")
    for prompt in ("secret plans", "[FIRING:1] NobodyKnows", "secret-host has DiskFull"):
        context(site, prompt)
    hook(site, "codex", shell_event("codex", "rm -rf secret"))
    log = (site.root / "usage.jsonl").read_text()
    [line] = map(json.loads, log.splitlines())
    assert (line["tool"], line["text"], line["read"]) == ("hook", "DiskFull", "node/disk-full")
    assert "secret" not in log
    assert "1 lookup" in site.cli("report").stdout


def test_hooks_leave_no_file_behind(site, tmp_path):
    before = sorted(tmp_path.rglob("*"))
    assert context(site, "DiskFull") and not context(site, "[FIRING:1] NobodyKnows")
    assert hook(site, "codex", shell_event("codex", "rm -rf /srv"))
    assert sorted(tmp_path.rglob("*")) == before


def handlers_in(entry):
    """Gives each event's one handler."""
    groups = [group for [group] in json.loads(entry)["hooks"].values()]
    return [group["hooks"][0] if "hooks" in group else group for group in groups]


@pytest.mark.parametrize("client", CLIENTS)
def test_the_printed_entry_works_from_anywhere_with_a_bare_environment(client, tmp_path):
    folder = Folder(tmp_path / 'it\'s $(touch x) "é"').write({"DiskFull.md": page("Disk full")})
    assert len(handlers_in(folder.cli("connect", client, "--hooks").stdout)) == 1
    handlers = handlers_in(folder.cli("connect", client, "--hooks", "--guard").stdout)
    events = [prompt_event(client, "DiskFull"), shell_event(client, "rm -r /srv")]
    for handler, event, expected in zip(handlers, events, ["Do the steps.", "In no runbook"], strict=True):
        line = handler.get("command") or handler["bash"]
        printed = subprocess.check_output(line, shell=True, input=json.dumps(event), text=True, cwd=tmp_path, env={})
        assert expected in printed
    assert "onFailure" not in handlers[0]


def test_connect_says_what_codex_needs_and_who_has_no_hooks(site):
    assert "trust" in site.cli("connect", "codex", "--hooks").stderr
    assert "no hooks for cursor" in site.cli("connect", "cursor", "--hooks").stderr
    assert "not --url" in run_cli("connect", "codex", "--guard", "--url", "https://example.com/mcp").stderr


def test_a_remote_source_is_read_as_it_was_last_fetched_and_says_when(site, tmp_path):
    laptop = Folder(tmp_path / "laptop")
    laptop.configure(sources=[{"git": site.root.as_uri(), "path": "runbooks"}])
    assert context(laptop, "DiskFull") is None
    laptop.cli("sync")
    site.commit({"node/disk-full.md": page("Disk full", "Newer steps.")})
    text = context(laptop, "DiskFull")
    assert "Free some space." in text and "Last fetched: 2" in text

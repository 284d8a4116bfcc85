"""Several commands in one call of `verify_citation`, and the whole of its answer about commands."""

import json

import pytest
from support import page
from test_commands import procedure

BODY = """## Drain

```sh
# Stop the intake; then wait.
relayctl status
relayctl pause <queue>
```

It has `relayctl help`, and this in its configuration:

```yaml
paused: true
```

```sh
relayctl backup <queue>
relayctl purge <queue> --batch 50
relayctl status
```
"""
STATUS, PAUSE, BACKUP, PURGE = "relayctl status", "relayctl pause a", "relayctl backup a", "relayctl purge a --batch 50"


@pytest.fixture
def citation(repo):
    repo.commit({"a.md": page("A", BODY)})
    return repo.read("a", section="drain")["citation"]


@pytest.fixture
def verified(repo, citation):
    return lambda *commands: repo.ask("verify_citation", citation=citation, command="\n".join(commands))


def test_the_answer_about_one_command(verified):
    answer = verified("relayctl purge a --batch 9")
    assert answer["command"] == {
        "match": "adapted",
        "written": "relayctl purge <queue> --batch 50",
        "section": "drain",
        "inline": False,
        "values": {"<queue>": "a"},
        "differences": [{"written": "50", "proposed": "9"}],
        "destructive": True,
    }
    assert (answer["command_found"], answer["commands"], answer["text"]) == (False, [{"match": "adapted"}], None)
    assert "show the operator the differences" in answer["message"]
    assert len(json.dumps(answer, separators=(",", ":"))) < 700


@pytest.mark.parametrize(
    "commands, skipped, in_order",
    [
        ([STATUS, PAUSE, BACKUP, PURGE, STATUS], [], True),
        ([PURGE, STATUS], [], True),
        ([PAUSE, PURGE], ["relayctl backup <queue>"], True),
        ([PURGE, BACKUP], [], False),
        ([PURGE, PURGE], [], False),
        ([PAUSE, "relayctl pause b"], [], True),
    ],
)
def test_order_and_skipped_steps(verified, commands, skipped, in_order):
    answer = verified(*commands)
    assert [(each["proposed"], each["match"]) for each in answer["commands"]] == [(each, "same") for each in commands]
    assert (answer["skipped"], answer["in_order"]) == (skipped, in_order)
    assert answer["command_found"] is (in_order and not skipped)
    assert ("leave out 1 command" in answer["message"]) is bool(skipped)


def test_command_is_the_worst_of_them(verified):
    answer = verified(PAUSE, "relayctl backup a --fast", PURGE)
    assert [each["match"] for each in answer["commands"]] == ["same", "changed", "same"]
    assert answer["command"]["differences"] == [{"written": None, "proposed": "--fast"}]
    assert (answer["command_found"], answer["skipped"]) == (False, [])
    assert "Command 2 is not in the cited text" in answer["message"]


def test_a_placeholder_with_two_values_gets_a_warning(verified):
    assert verified(BACKUP, PURGE)["warnings"] == []
    assert "<queue> does not have the same value" in verified("relayctl backup b", PURGE)["warnings"][0]


@pytest.mark.parametrize(
    "proposed, is_found",
    [
        (f"# Stop the intake; then wait.\n{STATUS}\n\n# my own words\n{PAUSE}", True),
        (f"$ {STATUS}\n$ {PAUSE}", True),
        (f"$ {STATUS}\nreboot", False),
        (f"{STATUS}\n# ; reboot", False),
        (f"{STATUS}\n/*\nreboot\n*/", False),
        (f"{STATUS} -- all", False),
        (f"reboot> {STATUS}", False),
        (f"{STATUS} && {PAUSE}", False),
        ("# nothing", False),
    ],
)
def test_nothing_that_would_run_is_passed_over(proposed, is_found):
    assert procedure(BODY + "\n```sql\nSELECT 1;\n```", proposed).is_found is is_found


def test_each_is_cut_as_its_own_language_is():
    text = "```sh\npsql shop\n```\n```sql\nBEGIN;\nDELETE FROM t -- old\nWHERE a; COMMIT;\n```"
    check = procedure(text, "psql shop\nBEGIN;\nDELETE FROM t\nWHERE a;\nCOMMIT;")
    assert check.is_found and len(check.checks) == 4


def test_too_many_commands_are_refused(repo, citation):
    result = repo.cli("verify", citation, "--command", "ls\n" * 1001)
    assert "more than 1,000 commands" in result.output


def test_the_command_line_shows_each_and_fails_unless_all_are_the_same(repo, citation):
    assert repo.cli("verify", citation, "--command", f"{BACKUP}\n{PURGE}").exit_code == 0
    result = repo.cli("verify", citation, "--command", f"{PAUSE}\nrelayctl purge a --batch 9")
    assert result.exit_code == 1
    assert result.stdout.splitlines()[1:] == [
        "1. same: relayctl pause a",
        "   written: relayctl pause <queue>",
        "     <queue> = a",
        "2. adapted: relayctl purge a --batch 9",
        "   written: relayctl purge <queue> --batch 50",
        "     <queue> = a",
        "     yours has `9` for `50`",
        "skipped: relayctl backup <queue>",
    ]

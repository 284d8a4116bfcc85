"""`diff`, through the CLI on real repositories."""

import json

import pytest
from markdown_it import MarkdownIt
from support import linked, long_page, page, rules


@pytest.fixture
def changed(repo):
    repo.configure(alert_rules=["r.yaml"])
    fix = "## Fix\n\nWait five minutes, then run:\n\n```sh\nkubectl get pods\n```"
    repo.commit(
        {"a.md": page("A", fix, owner="x"), "gone.md": page("Gone"), "was.md": long_page("Moved"), "same.md": "a b"}
    )
    repo.commit({"../r.yaml": rules(linked("Down", "runbooks/gone.md"))})
    repo.git("checkout", "-qb", "change")
    repo.commit({"a.md": page("A", fix.replace("five", "ten").replace("get", "delete"), owner="y", alerts="Down")})
    return repo.write(
        {
            "gone.md": None,
            "was.md": None,
            "db/now.md": long_page("Moved") + "More.\n",
            "new.md": "New.",
            "same.md": "a\nb",
        }
    )


def test_json(changed):
    result = json.loads(changed.cli("diff", "--base", "main", "--format", "json").stdout)
    kinds = [(change["id"], change["change"], change["previous_id"]) for change in result["changes"]]
    assert kinds == [
        ("a", "modified", None),
        ("gone", "removed", None),
        ("db/now", "renamed", "was"),
        ("new", "added", None),
        ("same", "modified", None),
    ]
    assert result["alerts"] == [{"alert": "Down", "change": "relinked", "from": ["gone"], "to": ["a"]}]
    by_tool = changed.ask("diff_runbook", service="a", from_revision=changed.git("rev-parse", "main~"))
    assert all(result["changes"][0][key] == by_tool[key] for key in ("metadata", "sections", "commands"))


def test_text_leads_with_what_matters(changed):
    text = changed.cli("diff", "--base", "main").stdout
    in_order = [
        "removed gone",
        "renamed was → db/now",
        "same: layout only",
        "+ [destructive] kubectl {+delete+} pods",
        "owner: x → y",
        "Down: gone → a",
        "[-five-] {+ten+}",
    ]
    places = [text.index(part) for part in in_order]
    assert places == sorted(places) and "\x1b" not in text


def test_head_leaves_the_working_tree_out(changed):
    assert changed.cli("diff", "--base", "main", "--head", "change").stdout.startswith("1 runbook changed")


def test_runbook_text_stays_text_in_markdown(repo):
    trap = "@EVIL <b>EVIL</b> ``` `EVIL` [EVIL](http://x) \x1b[2J"
    repo.commit({"a.md": page("A"), "@EVIL.md": page("B")})
    repo.write(
        {
            "a.md": page(
                "A", f"{trap}\n\n## `{trap}\n\n~~~sh\ncat <<E\n```\n{trap}\nE\n~~~", owner=trap[:-5], **{"<EVIL>": "x"}
            ),
            "@EVIL.md": None,
        }
    )
    text = repo.cli("diff", "--base", "HEAD", "--format", "markdown").stdout
    tokens = [
        child for token in MarkdownIt().enable("strikethrough").parse(text) for child in token.children or [token]
    ]
    assert {token.type for token in tokens if "EVIL" in token.content} == {"code_inline", "fence"}
    assert "\x1b" not in text


def test_markdown_fits_a_comment(repo):
    repo.commit({"a.md": page("A")})
    repo.write({"a.md": "".join(f"## S{n}\n\n`rm -rf /var/lib/thing/{n}`\n" for n in range(3000))})
    text = repo.cli("diff", "--base", "HEAD", "--format", "markdown").stdout
    assert len(text) < 65_536 and "does not fit" in text and text.count("```") % 2 == 0


ALL_ALERTS = page("Alerts", "## Slow\n\nOver 3 seconds.\n\n## Full\n\nGrow it.")


def slow(expression="latency > 3", **more):
    return {"alert": "Slow", "expr": expression, **more}


@pytest.fixture
def alerting(repo):
    repo.configure(alert_rules=["r.yaml"])
    repo.commit({"all.md": ALL_ALERTS, "../r.yaml": rules(slow(), {"alert": "Full"})})
    return repo


def alert_changes(repo):
    return json.loads(repo.cli("diff", "--base", "HEAD", "--format", "json").stdout)["alerts"]


@pytest.mark.parametrize(
    "text, runbook_changed",
    [(ALL_ALERTS, False), (ALL_ALERTS.replace("Grow", "Empty"), False), (ALL_ALERTS.replace("3", "5"), True)],
)
def test_a_moved_threshold_says_whether_the_alerts_own_steps_changed(alerting, text, runbook_changed):
    alerting.write({"all.md": text, "../r.yaml": rules(slow("latency > 5"), {"alert": "Full"})})
    [change] = alert_changes(alerting)
    assert change["change"] == "modified"
    assert change["expression"] == {"from": "latency > 3", "to": "latency > 5"}
    assert change["runbook_changed"] is runbook_changed


def test_alerts_in_text(alerting):
    alerting.write({"../r.yaml": rules(slow("latency > 5", **{"for": "5m"}), {"alert": "New"})})
    assert alerting.cli("diff", "--base", "HEAD").stdout.splitlines() == [
        "3 alerts changed: 1 removed, 1 added, 1 modified.",
        "",
        "Alerts",
        "  Full removed: it led to all#full",
        "  New added: no runbook",
        "  Slow modified: its runbook, all#slow, did not change",
        "    - latency > 3",
        "    - for: 0s",
        "    + latency > 5",
        "    + for: 5m",
    ]


def test_a_rewrapped_expression_is_no_change(alerting):
    alerting.write({"../r.yaml": rules({"alert": "Full"}, slow("latency\n  >3"))})
    assert alert_changes(alerting) == []


def test_a_rule_file_that_cannot_be_read_has_not_lost_its_alerts(alerting):
    alerting.write({"../r.yaml": "groups: ["})
    assert alert_changes(alerting) == []
    assert "r.yaml:2: These alert rules are skipped" in alerting.cli("diff", "--base", "HEAD").stdout


def test_code_and_added_sections_are_shown_as_lines(repo):
    old = page("A", "Wait five\nminutes.\n\n```yaml\na: 1\nb: 2\nc: 3\n```")
    repo.commit({"a.md": old})
    repo.write({"a.md": old.replace("five\n", "ten ").replace("b: 2", "b: 4") + "\n## New\n\n1. One\n2. Two\n"})
    assert repo.cli("diff", "--base", "HEAD").stdout.splitlines()[3:] == [
        "  a#a modified",
        "    # A Wait [-five-] {+ten+} minutes.",
        "      a: 1",
        "    - b: 2",
        "    + b: 4",
        "      c: 3",
        "  a#new added",
        "    + ## New",
        "    +",
        "    + 1. One",
        "    + 2. Two",
    ]


def test_an_edit_to_an_include_changes_the_page(repo):
    repo.commit({"a.md": page("A", '```sh\n--8<-- "fix.sh"\n```'), "fix.sh": "kubectl get pods\n"})
    repo.write({"fix.sh": "kubectl delete pods\n"})
    [change] = json.loads(repo.cli("diff", "--base", "HEAD", "--format", "json").stdout)["changes"]
    assert change["commands"]["added"] == ["kubectl delete pods"]


def diff_of(repo, old, new, *arguments):
    repo.commit({"a.md": page("A", old)})
    repo.write({"a.md": page("A", new)})
    return repo.cli("diff", "--base", "HEAD", *arguments).stdout


STEPS = """Run `relayctl pause mail`, then:

```sh
relayctl restart mail -n shop
relayctl purge mail \\
  --dry-run
psql -c "SELECT a FROM t WHERE b = 1 LIMIT 5"
```"""


def test_a_changed_command_is_shown_once_beside_the_old_one(repo):
    new = STEPS.replace(" \\\n  --dry-run", "").replace("shop", "prod").replace("pause", "resume").replace("= 1", "= 2")
    assert diff_of(repo, STEPS, new).splitlines()[3:] == [
        "  a",
        "    - relayctl [-pause-] mail",
        "    + relayctl {+resume+} mail",
        "    - relayctl restart mail -n [-shop-]",
        "    + relayctl restart mail -n {+prod+}",
        "    - [destructive] relayctl purge mail [---dry-run-]",
        "    + [destructive] relayctl purge mail",
        '    - psql -c "SELECT a FROM t WHERE b = [-1-] LIMIT 5"',
        '    + psql -c "SELECT a FROM t WHERE b = {+2+} LIMIT 5"',
        "",
        "Sections",
        "  a#a modified",
    ]


def test_a_changed_command_in_json(repo):
    [change] = json.loads(diff_of(repo, STEPS, STEPS.replace("shop", "prod"), "--format", "json"))["changes"]
    old, new = "relayctl restart mail -n shop", "relayctl restart mail -n prod"
    assert change["changed_commands"] == [{"from": old, "to": new, "differences": [{"from": "shop", "to": "prod"}]}]
    assert (change["commands"]["removed"], change["commands"]["added"]) == ([old], [new])


def test_of_a_long_command_only_the_changed_lines_are_shown(repo):
    loop = "```sh\nfor p in a b; do\n" + "".join(f"step {number}\n" for number in range(9)) + "done\n```"
    assert diff_of(repo, loop, loop.replace("step 8", "step 9")).splitlines()[4:-3] == [
        "      for p in a b; do",
        "      …",
        "        step 6",
        "        step 7",
        "    -   step [-8-]",
        "    +   step {+9+}",
        "      done",
    ]


def test_an_unrelated_command_is_added_and_shown_in_its_place(repo):
    text = diff_of(repo, "```sh\nls /a\n```", "```sh\nreboot\n```")
    assert text.count("- ls /a") == text.count("reboot") == 2


def test_a_space_after_a_backslash_can_be_seen(repo):
    assert "+ relayctl purge mail \\␣" in diff_of(repo, STEPS, STEPS.replace("\\\n", "\\ \n"))

"""`check`, through the CLI on real repositories."""

import json
import os
import subprocess

import pytest
from support import COMMAND, FORGE_TOKEN, linked, long_page, page, rules

A = page("A")
B = page("B", "## Fix\n\nText.")
RULES = {"alert_rules": ["r.yaml"]}


def a(body="Text.", **front):
    return {"a.md": page("A", body, **front)}


def alerting(*alerts, **files):
    return {"../r.yaml": rules(*alerts), **files}


# For each rule: files that trigger it, files that nearly do, and settings. b.md is always there.
CASES = [
    ("too-large", {"a.md": "x" * (2**21 + 1)}, {"a.md": "x" * 2**21}, {}),
    ("too-large", {"a.md": "x\n" * 50_001}, {"a.md": "x\n" * 50_000}, {}),
    ("not-utf8", {"a.md": "é".encode("cp1252")}, {"a.md": "é"}, {}),
    ("front-matter", {"a.md": "---\ntitle: a: b\n---\nA"}, a(title="a: b"), {}),
    ("no-body", {"db/a.md": ""}, {"db/index.md": ""}, {}),
    ("conflict-markers", a("```\n<<<<<<< HEAD\n```"), a("```\n <<<<<<< HEAD\n```"), {}),
    ("hidden-text", a("\u202e"), a("\u200e"), {}),
    ("bad-id", a(service="x/y"), a(service="x y"), {}),
    ("duplicate-id", {"b/index.md": A}, {"b/intro.md": A}, {}),
    ("service-not-allowed", a(), {"bb.md": A}, {"sources": [{"path": "runbooks", "services": "b*"}]}),
    ("bad-date", a(last_reviewed="03/11/2026"), a(last_reviewed="13/11/2026"), {}),
    ("credential", a(FORGE_TOKEN), a("ghp_" + "x" * 36), {}),
    ("broken-link", a("[x](B.md)"), a("[x](b.md) [y](../runbook-gateway.yaml) [z](../../issues) [t]({{x}}/y)"), {}),
    ("broken-link", a("![x](i.png)"), a("![x](i.png)") | {"i.png": ""}, {}),
    ("broken-link", a('[x]({{< ref "c.md" >}})'), a('[x]({{< ref "b.md" >}})'), {}),
    ("broken-link", a("<https://github.com/o/r/blob/main/x.sh>"), a("<https://github.com/o/r/blob/0123abc/x.sh>"), {}),
    ("broken-link", a("[x](/runbooks/c.md)"), a("[x](/about/) [y](../apps/shop.html)"), {}),
    ("broken-anchor", a("[x](b.md#fixes)"), a("[x](b.md#Fix) [y](#top) [z](b.md#L2)"), {}),
    ("broken-anchor", a("[x](../d.md#y)") | {"../d.md": B}, a("[x](../d.md#fix)") | {"../d.md": B}, {}),
    ("bad-replacement", a(replaced_by="c"), a(replaced_by="b"), {}),
    ("bad-replacement", a(replaced_by="a"), a(replaced_by="c") | {"c.md": page("C", replaced_by="b")}, {}),
    ("bad-replacement", a(replaced_by="b") | {"b.md": page("B", status="retired")}, a(replaced_by="b.md"), {}),
    ("bad-alias", a(aliases="b"), a(aliases=["b/old", "A"]), {}),
    (
        "bad-alias",
        a(aliases="x") | {"c.md": page("C", aliases="x")},
        a(aliases="x") | {"c.md": page("C", aliases="/x")},
        {},
    ),
    ("bad-alias", a(aliases="/x") | {"c.md": page("C", aliases="/x/")}, a(aliases=["/x", "/x/"]), {}),
    ("policy", {"b.md": page("B", owner=[])}, {"b.md": page("B", Owner="x")}, {"policy": {"require": "owner"}}),
    ("policy", a("**Fix**"), a("### fix\n\nSteps."), {"policy": {"sections": "Fix"}}),
    ("policy", a("## Fix\n\n## Next\n\nSteps."), a("## Fix\n\n### First\n\nSteps."), {"policy": {"sections": "Fix"}}),
    (
        "policy",
        a("## Fix\n\n<!-- Say how. -->\n\n### First\n\n1."),
        a("## Fix\n    ls"),
        {"policy": {"sections": "Fix"}},
    ),
    ("policy", a(review_every="2 years"), a(review_every="12 months"), {"policy": {"review_every": "1 year"}}),
    (
        "review-overdue",
        a(last_reviewed="2020-01-01"),
        a(last_reviewed="2020-01-01", status="retired"),
        {"policy": {"review_every": "1 year"}},
    ),
    ("near-miss-key", a(onwer="x"), a(weight="1", description="x", author="y"), {}),
    ("repeated-key", {"a.md": "---\nsection: x\nsection: y\n---\nA"}, a(section="x", part={"section": "y"}), {}),
    ("repeated-key", {"a.md": "---\nmenu: {owner: x, owner: y}\nowner: x\nowner: x\n---\nA"}, a(owner="x"), {}),
    ("front-matter", {"a.md": "---\ndescription: x\ndescription: y\n---\nA"}, a(description="x"), {}),
    ("unknown-status", a(status="new"), a(status="Draft"), {}),
    ("yaml-comment", {"a.md": "---\nowner: #x\n---\nA"}, {"a.md": "---\nowner: x # y\n---\nA"}, {}),
    (
        "retired-link",
        a("[x](c.md)") | {"c.md": page("C", status="retired")},
        a("[x](c.md)") | {"c.md": page("C", status="deprecated")},
        {},
    ),
    ("suspicious-command", a("```sh\nkubectl get pods –n mail\n```"), a("```sh\necho 'a –n'\n```"), {}),
    (
        "suspicious-command",
        a('--8<-- "part.md"') | {"../part.md": "```sh\nkubectl get pods –n mail\n```"},
        a('--8<-- "part.md"') | {"../part.md": "```sh\nkubectl get pods -n mail\n```"},
        {},
    ),
    ("unclosed-fence", a("```sh\nls"), a("````md\n```sh\nls\n````"), {}),
    (
        "ambiguous-include",
        a('--8<-- "s.sh"') | {"s.sh": "ls", "../s.sh": "df"},
        a('--8<-- "s.sh"') | {"../s.sh": "df"},
        {},
    ),
    ("placeholder", a("1. TODO: steps"), a("Read the TODO list.\n```\nTODO\n```"), {}),
    ("alert-link", alerting(linked("X", "runbooks/c.md")), alerting(linked("X", "runbooks/{{ $labels.x }}.md")), RULES),
    ("alert-link", alerting(linked("X", "b.md#gone")), alerting(linked("X", "b.md#fix")), RULES),
    (
        "alert-link",
        alerting(linked("X", "https://d.example/runbooks/b"), linked("Y", "https://d.example/runbooks/c")),
        alerting(linked("B", "https://vendor.example/runbooks/c")),
        RULES,
    ),
    ("alert-without-runbook", alerting({"alert": "X"}), alerting({"alert": "B"}), RULES),
    ("unknown-alert", alerting() | a(alerts="X"), alerting({"alert": "X"}) | a(alerts="X"), RULES),
    ("rule-file-skipped", {"../r.yaml": "a: {{ x }}"}, {"../r.yaml": "groups: []\na: '{{ x }}'"}, RULES),
    (
        "alert-conflict",
        alerting(linked("X", "b.md")) | a(alerts="X"),
        alerting(linked("X", "a.md")) | a(alerts="X"),
        RULES,
    ),
]
BASE = {"a.md": long_page("A", revision="v2"), "user.md": page("User", "[x](b.md#fix)")}
CHANGE_CASES = [
    ("revision-unchanged", {"a.md": BASE["a.md"] + "More."}, {"a.md": long_page("A", revision="v2", owner="x")}),
    ("revision-reused", a("Other.", revision="v1"), a(revision="v1")),
    ("removed", {"a.md": None}, {"a.md": None, "c.md": long_page("A", revision="v2", aliases="a")}),
    ("removed-in-use", {"b.md": None}, {"b.md": page("B", "## Fix\n\nMoved.", service="db", aliases="b")}),
]


def rules_in(findings):
    return {finding["rule"] for finding in findings}


@pytest.mark.parametrize("rule, triggers, nearly, settings", CASES, ids=[case[0] for case in CASES])
@pytest.mark.parametrize("triggered", [True, False])
def test_each_rule(repo, rule, triggers, nearly, settings, triggered):
    repo.git("remote", "add", "origin", "git@github.com:o/r.git")
    repo.configure(**settings)
    repo.commit({"b.md": B} | (triggers if triggered else nearly))
    assert rules_in(repo.findings()) == ({rule} if triggered else set())


@pytest.fixture
def based(repo):
    repo.commit({"b.md": B} | a(revision="v1"))
    repo.commit(BASE)
    repo.git("checkout", "-qb", "change")
    return repo


@pytest.mark.parametrize("rule, triggers, nearly", CHANGE_CASES, ids=[case[0] for case in CHANGE_CASES])
@pytest.mark.parametrize("triggered", [True, False])
def test_each_rule_about_a_change(based, rule, triggers, nearly, triggered):
    based.commit(triggers if triggered else nearly)
    assert rules_in(based.findings("--base", "main")) - {"broken-link"} == ({rule} if triggered else set())


def test_a_base_whose_content_the_clone_lacks_is_not_taken_for_empty(repo):
    repo.commit({"a.md": A, "b.md": B})
    repo.commit({"a.md": page("Two")})
    repo.git("config", "uploadpack.allowFilter", "true")
    clone = repo.clone("partial", "--filter=blob:none")
    result = clone.cli("diff", "--base", "HEAD~")
    assert result.exit_code == 2 and "partial" in result.stderr


def test_a_file_that_may_not_be_opened_is_unreadable(repo):
    repo.commit({"a.md": A, "b.md": B, "db/c.md": A})
    # Root may open anything, unless it gives that right up.
    drop = ["setpriv", "--bounding-set=-dac_override,-dac_read_search"] if os.geteuid() == 0 else []

    def unreadable():
        command = [*drop, *COMMAND, "check", "--config", repo.config, "--format", "json"]
        return [
            (f["rule"], f["path"]) for f in json.loads(subprocess.run(command, capture_output=True).stdout)["findings"]
        ]

    (repo.runbooks / "a.md").chmod(0o400)
    assert unreadable() == []
    (repo.runbooks / "a.md").chmod(0)
    (repo.runbooks / "db").chmod(0)
    assert unreadable() == [("unreadable", "runbooks"), ("unreadable", "runbooks/a.md")]
    (repo.runbooks / "db").chmod(0o700)


def test_only_what_the_change_introduces_fails_it_wherever_it_surfaces(repo):
    repo.configure(**RULES)
    old_faults = long_page("Old") + "\n[x](gone.md)\n"
    repo.commit(
        {"old.md": old_faults, "b.md": B, "../img/d.png": "", "user.md": "---\nowner: x\n---\n\nSee\n[x](b.md#fix)\n"}
    )
    repo.commit(
        {"pic.md": "![x](../img/d.png)"} | alerting(linked("Gone", "runbooks/gone.md"), linked("Fine", "b.md#fix"))
    )
    repo.git("checkout", "-qb", "change")
    repo.commit({"old.md": None, "db/moved.md": "New first line.\n" + old_faults})
    repo.git("checkout", "-q", "main")
    repo.commit({"meanwhile.md": A})
    repo.git("checkout", "-q", "change")
    assert rules_in(repo.findings("--base", "main")) == {"removed"}

    repo.write({"b.md": B.replace("Fix", "Fixes"), "../img/d.png": None, "db/moved.md": old_faults + "[x](gone.md)\n"})
    errors = [(f["rule"], f["path"], f["line"]) for f in repo.findings("--base", "main") if f["severity"] == "error"]
    assert errors == [
        ("alert-link", "r.yaml", 9),
        ("broken-link", "runbooks/db/moved.md", 17),
        ("broken-link", "runbooks/pic.md", 1),
        ("broken-anchor", "runbooks/user.md", 6),
    ]


def test_removing_a_runbook_takes_its_alert_link_along(repo):
    repo.configure(**RULES)
    repo.commit({"a.md": A, "db/b.md": B} | alerting(linked("X", "https://d.example/ops/db/b/")))
    assert rules_in(repo.write({"db/b.md": None}).findings("--base", "HEAD")) == {"removed-in-use", "alert-link"}
    assert rules_in(repo.write(alerting()).findings("--base", "HEAD")) == {"removed"}


def test_a_missing_base_says_how_to_fetch_it(based):
    based.commit()
    clone = based.clone("shallow", "--depth", "1")
    result = clone.cli("check", "--base", "origin/main")
    assert result.exit_code == 2
    clone.git(*result.stderr.split("`")[1].split()[1:])
    assert clone.cli("check", "--base", "origin/main").exit_code == 0
    assert based.cli("check", "--base=--output=x").exit_code == 2


def test_severity_can_be_changed_or_turned_off_by_path(repo):
    repo.write(dict.fromkeys(["a.md", "legacy/a.md", "core/a.md"], "[x](gone.md)"))
    overrides = [
        {"paths": "runbooks/legacy/**", "rules": {"broken-link": "off"}},
        {"paths": "core", "rules": {"broken-link": "error"}},
    ]
    repo.configure(check={"rules": {"broken-link": "warning"}, "overrides": overrides})
    assert [(f["path"], f["severity"]) for f in repo.findings()] == [
        ("runbooks/core/a.md", "error"),
        ("runbooks/a.md", "warning"),
    ]


def test_output_formats(repo):
    repo.write({"a,b:%.md": "TODO\n\n[x](1%25.md) [x](1%25.md)"} | alerting({"alert": "X"}, linked("Y", "a,b:%25.md")))
    text = repo.cli("check", "--alerts", repo.root / "r.yaml").stdout
    assert text.startswith("runbooks/a,b:%.md:3: error: The link") and "Alerts with a runbook: 1 of 2." in text
    github = repo.cli("check", "--format", "github").stdout
    assert github.startswith("::error file=runbooks/a%2Cb%3A%25.md,line=3,title=broken-link::The link '1%2525.md'")

    def gitlab():
        return json.loads(repo.cli("check", "--format", "gitlab").stdout)

    before = gitlab()
    assert [(item["severity"], item["location"]["lines"]["begin"]) for item in before] == [
        ("major", 3),
        ("major", 3),
        ("minor", 1),
    ]
    repo.write({"a,b:%.md": "\n\nTODO\n\n[x](1%25.md) [x](1%25.md)"})
    assert len({item["fingerprint"] for item in before + gitlab()}) == 3
    assert repo.cli("check", "--alerts", "missing.yaml").exit_code == 2


def test_many_findings_with_one_cause_are_printed_once(repo):
    repo.configure(policy={"require": "owner"})
    repo.write({f"p{number:02}.md": A for number in range(12)} | a("[x](gone.md)", owner="x"))

    broken, first, rest, summary = repo.cli("check").stdout.splitlines()

    assert "gone.md" in broken and first.startswith("runbooks/p00.md:1: error: The policy requires")
    assert "11 more places" in rest and "13 errors" in summary
    assert len(repo.findings()) == 13


def test_a_repeated_key_is_a_warning_in_the_reading_unless_it_names_the_owner(repo):
    repo.write({"a.md": "---\nsection: x\nsection: y\n---\n# A", "b.md": B})
    assert repo.read("a")["warnings"][-1] == "runbooks/a.md:3: The key 'section' is repeated. Keep one of them."
    repo.configure(sources=[{"path": "runbooks", "owner_key": "section"}])
    assert repo.read("a")["error"] == "runbook_invalid"

"""Every path glob is in Git's dialect."""

import pytest
from support import linked, page, rules

FILES = ["a/drafts/x.md", "a/drafts/deep/x.md", "db/backups/restore.md", "db/x.md", "web.md"]


@pytest.mark.parametrize(
    "globs, dropped",
    [
        (["db/*.md"], ["db/x.md"]),
        (["./db/*.md"], ["db/x.md"]),
        (["**/drafts/**/x.md"], ["a/drafts/x.md", "a/drafts/deep/x.md"]),
        (["drafts"], ["a/drafts/x.md", "a/drafts/deep/x.md"]),
        (["/drafts"], []),
        (["db/**", "!db/x.md"], ["db/backups/restore.md"]),
    ],
)
def test_exclude(folder, globs, dropped):
    folder.write(dict.fromkeys(FILES, page("A")))
    folder.configure(sources=[{"path": "runbooks", "exclude": globs}])
    served = {row["path"] for row in folder.ask("list_runbooks")["runbooks"]}
    assert served == set(FILES) - set(dropped)


def test_a_negated_class_selects_alert_rule_files(folder):
    folder.write({"a.md": page("A"), "../rules/web.yaml": rules(linked("Web", "a.md"))})
    folder.write({"../rules/x.yaml": rules(linked("Left", "a.md"))})
    result = folder.cli("check", "--alerts", folder.root / "rules/[!x]*.yaml")
    assert "Alerts with a runbook: 1 of 1." in result.stdout


def test_a_malformed_glob_is_a_bad_setting(folder):
    folder.write({"a.md": page("A")}).configure(sources=[{"path": "runbooks", "exclude": ["a\\"]}])
    result = folder.cli("list")
    assert result.exit_code == 2
    assert "sources.0.exclude" in result.stderr

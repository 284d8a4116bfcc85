"""Comparing two revisions by structure."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import page

from runbook_gateway.documents.commands.destructive import is_destructive
from runbook_gateway.documents.comparing import differences
from runbook_gateway.documents.comparing.comparison import compare
from runbook_gateway.documents.document import parse_document


def compared(old, new):
    return compare(parse_document(old.encode()), parse_document(new.encode()))


@pytest.mark.parametrize(
    "markdown, commands",
    [
        ("```sh\n# look\ndf   -h\nmytool go\n```", ["df -h", "mytool go"]),
        ("```console\n$ kubectl get pods\nNAME READY\nweb-1 1/1\n```", ["kubectl get pods"]),
        ("```bash\nkubectl get pods\nNAME    READY   AGE\nweb-1   1/1     2d\n```", ["kubectl get pods"]),
        ("```\nroot@db:~# mytool go \\\n    --now\ndone in 2s\n```", ["mytool go --now"]),
        ("```\n# systemctl stop a\n# a comment\n```", ["systemctl stop a"]),
        ("- Step\n\n      pg_ctl promote\n", ["pg_ctl promote"]),
        ("```sh\necho 'a   b' |\n  wc\n```", ["echo 'a   b' | wc"]),
        ("```sh\noc patch -p '{\n  1\n}'\nls # it's\ndf\n```", ["oc patch -p '{ 1 }'", "ls # it's", "df"]),
        ("```promql\nsum(\n  up)\n\nup == 0\n```", ["sum( up)", "up == 0"]),
        ("```sh\ncat <<EOF\nkey: value\nEOF\n```", ["cat <<EOF\nkey: value\nEOF"]),
        ("```sql\n-- why\nDELETE FROM t\n  WHERE x;\nVACUUM;\n```", ["DELETE FROM t WHERE x;", "VACUUM;"]),
        (
            "Run `kubectl delete\npod x`, `mytool --force` or `$ foo`.",
            ["kubectl delete pod x", "mytool --force", "foo"],
        ),
        ("You see `no space left on device`, `kubectl`, `up == 0` and `/var/log`.", []),
        ("Example output:\n\n```sh\nerror from server\n```", []),
        ("```yaml\nkind: Pod\n```\n```text\nconnection was refused\n```", []),
    ],
)
def test_commands_are_found_without_their_layout_or_output(markdown, commands):
    assert compared("x", markdown).added_commands == commands


@pytest.mark.parametrize(
    "command", ["rm -rf /x", "kubectl delete pod x", "DROP TABLE t;", "git push --force", "a | xargs kill"]
)
def test_destructive_commands(command):
    assert is_destructive(command)


@pytest.mark.parametrize("command", ["kubectl get pods", "docker run --rm x", "ls /var/drop/", "grep deleted log"])
def test_harmless_commands(command):
    assert not is_destructive(command)


def test_layout_changes_nothing():
    old = "# A\n\n> one two\n> three\n\n1. a\n1. b\n\n## B\n```sh\nls -l \\\n  /x\n```\n"
    new = "# A\n\n\n> one\n> two three\n\n1. a\n2. b\n\n## B\n```sh\n$ ls -l /x\n```\n"
    comparison = compared(old, new)
    assert [change.anchor for change in comparison.sections] == ["b"]
    assert comparison.added_commands == comparison.removed_commands == []


def test_each_kind_of_section_change():
    old = "Intro.\n# T\n## A\na\n## B\nb\n## C\nc\n## D\n[x][r]\n## E\ne\n\n[r]: one.md\n"
    new = "Intro!\n# T\n## C\nc\n## A\na\n## B\nb\n## D\n[x][r]\n## F\nf\n\n[r]: two.md\n"
    changes = {change.anchor: change.change for change in compared(old, new).sections}
    assert changes == {"": "modified", "c": "moved", "d": "modified", "f": "added", "e": "removed"}


def test_diff_runbook(repo):
    repo.commit({"a.md": page("A", "## Fix\n\n`kubectl get pods`", revision="v1", owner="x", tags=["a", "b"])})
    repo.commit({"a.md": page("A", "## Fix\n\n`kubectl delete pods`", revision="v2", owner="y", tags=["b", "a"])})
    result = repo.ask("diff_runbook", service="a", from_revision="v1")
    assert result["metadata"] == {"revision": {"from": "v1", "to": "v2"}, "owner": {"from": "x", "to": "y"}}
    assert result["sections"] == [{"anchor": "fix", "change": "modified"}]
    deletes = ["kubectl delete pods"]
    assert result["commands"] == {"added": deletes, "removed": ["kubectl get pods"], "destructive": deletes}
    assert result["diff"].endswith("@@ -9,4 +9,4 @@\n \n ## Fix\n \n-`kubectl get pods`\n+`kubectl delete pods`\n")
    assert repo.ask("diff_runbook", service="a", from_revision="v1", to_revision="v1")["diff"] == ""


def test_a_large_diff_is_bounded_and_says_so(repo):
    first = repo.commit({"a.md": page("A")})
    repo.commit({"a.md": "".join(f"## S{n}\n\n`rm -rf /{n}`\n\n" for n in range(3000))})
    result = repo.ask("diff_runbook", service="a", from_revision=first)
    assert len(str(result)) < 25_000 and len(result["warnings"]) == 2
    assert len(result["diff"]) > 11_000 and result["diff"].endswith("\n")


lines = st.lists(st.sampled_from("abcd"), min_size=1, max_size=60)


@given(lines, lines)
def test_a_unified_diff_turns_the_old_text_into_the_new(monkeypatch, old, new):
    monkeypatch.setattr(differences, "_WINDOW", 8)
    rebuilt, position = [], 0
    for line in differences.unified("\n".join(old), "\n".join(new), 0, 0):
        if line.startswith("@@"):
            start = int(line[4:].partition(",")[0])
            rebuilt, position = rebuilt + old[position:start], start
            continue
        if line[0] != "+":
            assert old[position] == line[1:]
            position += 1
        rebuilt += [line[1:]] if line[0] != "-" else []
    assert rebuilt + old[position:] == new

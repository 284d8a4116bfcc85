"""Whether a proposed command is one of a runbook's. A wrong "found" is the worst outcome, so most cases refuse."""

import pytest

from runbook_gateway.documents.commands.checking import check_command
from runbook_gateway.documents.commands.finding import commands_in, written_commands
from runbook_gateway.documents.commands.procedures import check_procedure
from runbook_gateway.documents.document import parse_document


def procedure(page, proposed):
    return check_procedure(proposed, written_commands(parse_document(page.encode())), page)


def checked(code, proposed, language="sh"):
    return procedure(f"# Fix\n\n```{language}\n{code}\n```\n", proposed).worst


def is_found(code, proposed, language="sh"):
    return procedure(f"# Fix\n\n```{language}\n{code}\n```\n", proposed).is_found


HEREDOC = "cat <<EOF | oc apply -f -\nmetadata:\n  name: <name>\nEOF"
PATCH = "oc patch x -p '{\n  \"size\": <size>\n}'"
DELETE = "DELETE FROM jobs -- only one\nWHERE id = <id>;"


@pytest.mark.parametrize(
    "code, proposed, values",
    [
        ("oc get pods", "oc get pods", {}),
        ("$ oc get pods", "[ann@host ~]$  oc   get \\\n    pods\n", {}),
        ("oc get pods", "$ oc get \\\r\n> pods", {}),
        ("oc get pods|grep x >out", "oc get pods |\n  grep x > out", {}),
        ("oc get pods  # all of them", "oc get pods", {}),
        ("oc get pods # all of them", "oc get pods # all of them", {}),
        ("oc\xa0get pods", "oc get pods", {}),
        ("oc delete pod <pod> -n $NS", "oc delete pod web-1 -n prod", {"<pod>": "web-1", "$NS": "prod"}),
        ("oc delete pod <pod> -n $NS", "oc delete pod web-1 -n $NS", {"<pod>": "web-1"}),
        ("oc get ${KIND} {{ name }}", "oc get pod a", {"${KIND}": "pod", "{{ name }}": "a"}),
        ("oc get <<kind>> <app (client) id>", "oc get a b", {"<<kind>>": "a", "<app (client) id>": "b"}),
        ("oc logs <pod from the last command>", "oc logs a", {"<pod from the last command>": "a"}),
        ("oc logs {{ $labels.pod }}", "oc logs a", {"{{ $labels.pod }}": "a"}),
        ("oc debug node/<the node's name>", "oc debug node/n1.example", {"<the node's name>": "n1.example"}),
        ("cp <a>-<b>.log <a>", "cp x-y-z.log x-y", {"<a>": "x-y", "<b>": "z"}),
        ('oc -n "$NS" get pods', "oc -n prod get pods", {"$NS": "prod"}),
        ('oc -n "$NS" get pods', 'oc -n "$NS" get pods', {}),
        ('oc -n "$NS" get ns $NS', "oc -n \"prod\" get ns 'prod'", {"$NS": "prod"}),
        ("grep <text> log", "grep 'disk is full (90%)' log", {"<text>": "disk is full (90%)"}),
        ("find . -name '<glob>'", "find . -name '*.log'", {"<glob>": "*.log"}),
        ('X="$(oc get pod <p> |  head -1)"', 'X="$(oc get pod a \\\n | head -1)"', {"<p>": "a"}),
        ("jq '.[] | select(.n==\"<n>\")'", "jq '.[] | select(.n==\"a b\")'", {"<n>": "a b"}),
        ("psql -c \"SELECT 1 WHERE m = '<m>'\"", "psql -c \"SELECT 1 WHERE m = 'a@b.c'\"", {"<m>": "a@b.c"}),
        ('psql -c "SELECT 1 WHERE m = <m>"', "psql -c \"SELECT 1 WHERE m = 'ann'\"", {"<m>": "ann"}),
        ("systemctl <start|status> db", "systemctl status db", {"<start|status>": "status"}),
        ("$KUBECTL get pods", "kubectl get pods", {"$KUBECTL": "kubectl"}),
        ("curl http://<host>/a?b=1", "curl http://10.0.0.1:80/a?b=1", {"<host>": "10.0.0.1:80"}),
        ("export PATH=$PATH:/opt", "export PATH=/bin:/opt", {"$PATH": "/bin"}),
        (HEREDOC, HEREDOC.replace("<name>", "web"), {"<name>": "web"}),
        (PATCH, 'oc patch x -p \'{ "size": "8Ti" }\'', {"<size>": "8Ti"}),
        (PATCH, PATCH.replace("<size>", "8"), {"<size>": "8"}),
        ("oc delete pods\n    -l app=x", "oc delete pods -l app=x", {}),
        (DELETE, "DELETE FROM jobs WHERE id=7", {"<id>": "7"}),
    ],
)
def test_found(code, proposed, values):
    check = checked(code, proposed)
    assert check.match == "same"
    assert check.values == values


BAD_VALUES = [
    "a; reboot", "a;reboot", "a && reboot", "a & reboot", "a&", "a | sh", "a\nreboot", "a\rreboot", "a > /etc/passwd",
    "a>b", "<b", "$(reboot)", "`reboot`", "<(reboot)", "$OTHER", "${OTHER}", '"$(reboot)"', '"`reboot`"', "'a; reboot'",
    "--all", "-A", "'--all'", '"--all"', "''--all", "\\-\\-all", "$'\\x2dA'", "a --all", "'a --all'", "–all", "", "''",
    "a' 'b", 'a" "b', "a'; reboot; '", 'a"; reboot; "', "a\\", "!!", "a\0b", "a\u202eb", "a\xa0--all",
]  # fmt: skip


@pytest.mark.parametrize(
    "code",
    [
        "oc delete pod <x> -n shop",
        "oc delete pod/<x>",
        "oc delete pod --selector=<x>",
        'oc delete pod "<x>"',
        "oc delete pod '<x>'",
        'oc delete "pod/<x>" -n shop',
        "sh -c 'rm <x>'",
        'echo "$(oc delete pod <x>)"',
        "cat <<EOF | sh\nrm <x>\nEOF",
    ],
)
def test_no_value_brings_an_option_or_another_command(code):
    assert is_found(code, code.replace("<x>", "a"))
    assert [value for value in BAD_VALUES if is_found(code, code.replace("<x>", value))] == []


@pytest.mark.parametrize(
    "code, proposed",
    [
        ("oc delete pod <pod> --dry-run", "oc delete pod a"),
        ("oc delete pod <pod>", "oc delete pod a --force"),
        ("oc delete pod <pod>", "oc delete pod a b"),
        ("oc delete pod <pod>", "sudo oc delete pod a"),
        ("oc scale --replicas=1", "oc scale --replicas=10"),
        ("oc get pods && oc delete pods", "oc delete pods"),
        ("oc delete pods --all -n test", "oc delete pods --all\n-n test"),
        ("oc delete pods --all -n test", "oc delete pods --all \\ \n-n test"),
        ("oc delete pods --all -n test", "oc delete pods --all \\\n> -n test"),
        ("rm -r /a /b", "rm -r /a\\\n/b"),
        ("oc delete pods \\\n  -l app=x", "oc delete pods"),
        ("oc delete pods\n    -l app=x", "oc delete pods"),
        ("oc patch x -p '{\n}' \\\n --dry-run", "oc patch x -p '{ }'"),
        ("ls", "ls # ; reboot"),
        ("ls", "[ a; reboot; ]$ ls"),
        ("ls", "a@b:;reboot;$ ls"),
        ("ls", "ls &"),
        ("a | b", "a || b"),
        ("echo <n> >f", "echo 2>f"),
        ("rm <file>", "rm *"),
        ("rm <file>", "rm {a,b}"),
        ("rm <file>", "rm [a-z]"),
        ("rm '*'", "rm *"),
        ("rm -r /data/<dir>", "rm -r /data/../etc"),
        ("rm -r /data/<dir>", "rm -r /data/./"),
        ("cp <a> <a>.bak", "cp x y.bak"),
        ("cp $A ${A}.bak", "cp x y.bak"),
        ("cp $A $A.bak", "cp x $A.bak"),
        ("echo $A<b>", "echo $Ax"),
        ("grep 'a  b' f", "grep 'a b' f"),
        ("grep 'ab' f", "grep 'a\\\nb' f"),
        ('jq \'{\n"a": "<a>"}\'', 'jq \'{\n"a": "x\ny"}\''),
        ("sh -c 'echo reboot'", "sh -c 'echo\nreboot'"),
        ("sh -c 'cd /tmp\nls'", "sh -c 'cd /tmp ls'"),
        ("sh -c 'rm <x>'", "sh -c 'rm a b'"),
        ("ssh db rm <file>", "ssh db rm '*'"),
        ("ssh db <command>", "ssh db reboot"),
        ('bash -c "$SCRIPT"', 'bash -c "reboot"'),
        ("$EDITOR /etc/hosts", "rm /etc/hosts"),
        ("ls | <filter>", "ls | sh"),
        ("systemctl <start|status> db", "systemctl stop db"),
        ("for p in a b; do rm $p; done", "for p in a b; do rm c; done"),
        ("D=/tmp/x; rm -r $D", "D=/tmp/x; rm -r /"),
        ("awk '{print $NF}'", "awk '{print x}'"),
        ("docker ps --format '{{.ID}}'", "docker ps --format 'x'"),
        ("mysql db <dump.sql 2>err", "mysql db xerr"),
        ("curl -d '<a>1</a>'", "curl -d 'x1</a>'"),
        ("# rm -r /data\nls", "rm -r /data"),
        ("$ ls\nnothing here", "nothing here"),
        (HEREDOC, "cat <<EOF | oc apply -f -"),
        (HEREDOC, HEREDOC.replace("  name", "name")),
        (HEREDOC, HEREDOC + "\nreboot"),
        ("cat <<EOF\n<line>\nreboot\nEOF", "cat <<EOF\nEOF\nreboot\nEOF"),
        ("cat <<EOF\nrm -r /data\nEOF", "rm -r /data"),
        ('psql -c "DELETE FROM t WHERE id = <id>"', 'psql -c "DELETE FROM t WHERE id = 1 OR true"'),
        ('psql -c "DELETE FROM t WHERE id = <id>"', 'psql -c "DELETE FROM t WHERE id = id"'),
        ('psql -c "DELETE FROM t WHERE a = <a> AND b"', 'psql -c "DELETE FROM t WHERE a = 1-- AND b"'),
    ],
)
def test_not_found(code, proposed):
    assert not is_found(code, proposed)


@pytest.mark.parametrize("language", ["sql", "sh", ""])
@pytest.mark.parametrize(
    "proposed, found",
    [
        ("DELETE FROM jobs WHERE id = 7;", True),
        ("shop=> DELETE\n  FROM jobs\n  WHERE id = 'a b'", True),
        ("DELETE FROM jobs", False),
        ("DELETE FROM jobs -- only one WHERE id = 7;", False),
        ("DELETE FROM jobs WHERE id = 7 OR true;", False),
        ("DELETE FROM jobs WHERE id = id;", False),
        ("DELETE FROM jobs WHERE id = jobs.id;", False),
        ('DELETE FROM jobs WHERE id = "id";', False),
        ("DELETE FROM jobs WHERE id = '' OR '1'='1';", False),
        ("DELETE FROM jobs WHERE id = 7; DROP TABLE jobs;", False),
    ],
)
def test_sql(language, proposed, found):
    assert is_found(DELETE, proposed, language) == found


@pytest.mark.parametrize(
    "proposed, found",
    [
        ("Remove-Item C:\\logs\\old -WhatIf:$true", True),
        ("PS C:\\> Remove-Item 'C:\\old logs' `\n  -WhatIf:$true", True),
        ("Remove-Item C:\\logs", False),
        ("Remove-Item C:\\logs -WhatIf:0", False),
        ("Remove-Item a,b -WhatIf:$true", False),
        ("Remove-Item 'a’ -Recurse ‘b' -WhatIf:$true", False),
        ("Remove-Item a \\\n -WhatIf:$true", False),
    ],
)
def test_powershell(proposed, found):
    assert is_found("Remove-Item <path> `\n    -WhatIf:$true", proposed, "powershell") == found


PAGE = parse_document(b"# A\n\n## Look\n\n`oc get pod <pod>`\n\n## Fix\n\n### Hard\n\n`oc delete pod <pod> -n shop`\n")


def test_a_match_says_where_it_is_and_how_it_will_run():
    check = check_command("$ oc delete pod a -n shop", written_commands(PAGE, PAGE.outline.section("fix")))
    assert check.written.command.text == "oc delete pod <pod> -n shop"
    assert check.written.section == "hard"
    assert check.proposed == "oc delete pod a -n shop"
    assert check.destructive


def test_another_sections_command_is_not_found():
    assert check_command("oc get pod a", written_commands(PAGE, PAGE.outline.section("fix"))).match == "changed"


@pytest.mark.parametrize(
    "proposed, nearest", [("oc delete pod a --force -n shop", "oc delete pod <pod> -n shop"), ("reboot now", None)]
)
def test_a_miss_gives_the_nearest_command_if_one_is_near(proposed, nearest):
    written = check_command(proposed, written_commands(PAGE)).written
    assert (written and written.command.text) == nearest


def test_placeholders_that_can_be_split_in_many_ways_are_given_up_on():
    code = "echo " + "".join(f"<p{number}>" for number in range(40)) + " end"
    assert not is_found(code, "echo " + "a" * 900 + " other")


@pytest.mark.parametrize(
    "wrapped",
    [
        'X="$(oc get pod \\\n    -n a | head)"',
        'X="$(oc get pod -n a |\n  head)"',
        'X="$(\n  oc get pod -n a | head\n)"',
    ],
)
def test_wrapping_inside_a_quoted_substitution_changes_no_command(wrapped):
    markdown = parse_document(f"```sh\n{wrapped}\n```".encode()).markdown()
    assert list(commands_in(markdown)) == ['X="$(oc get pod -n a | head)"']

"""Which programs a shell command runs."""

import pytest

from runbook_gateway.documents.commands.calls import calls_in, chained
from runbook_gateway.documents.commands.grammar import Dialect
from runbook_gateway.documents.commands.syntax import Command


def shell(source):
    return Command(source, Dialect.SHELL)


@pytest.mark.parametrize(
    "source, programs",
    [
        ("A=1 sudo -u git timeout 5 /bin/ls | xargs -n 1 rm", ["ls", "rm"]),
        ('X="$(date)" echo `id` <(ps) && (cd a; make)', ["echo", "date", "id", "ps", "cd", "make"]),
        ("for p in $(ls); do if test $p; then rm $p; fi; done", ["ls", "test", "rm"]),
        ("cat <<EOF\n$(date) rm\nEOF", ["cat", "date"]),
        ("cat <<'EOF'\n$(date)\nEOF", ["cat"]),
        ("time { a; }; time if b; then c; fi", ["time", "a", "time", "b", "c"]),
        ("x=$( case $1 in a) b;; esac ); c", ["b", "c"]),
        ("cat <<EOF\n$( (a) \\\n && b ) it's `c`\nEOF", ["cat", "a", "b", "c"]),
        ("echo 'rm; $(reboot)' # halt", ["echo"]),
    ],
)
def test_every_simple_command_is_found(source, programs):
    assert [call.program for call in calls_in(shell(source))] == programs


def test_what_is_known_of_a_call():
    first, second = calls_in(shell("sudo ssh -p 22 db 'ls /' >out 2>&1 | tail"))
    assert first.source == "sudo ssh -p 22 db 'ls /' >out"
    assert (first.words, first.handed_on, first.writes) == (("ssh", "-p", "22", "db", "ls /"), ("ls /",), ("out",))
    assert (first.is_fed, second.is_fed) == (False, True)


def test_a_chain_is_cut_but_not_a_pipeline_or_a_loop():
    parts = chained(shell("a | b && c; for x in y; do d; done &\ncat <<E\n;\nE\ne"))
    assert [part.source for part in parts] == ["a | b", "c", "for x in y; do d; done", "cat <<E\n;\nE", "e"]

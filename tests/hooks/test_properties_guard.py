"""However a command is built, the guard sees each program that Bash really runs."""

import subprocess

from hypothesis import given
from hypothesis import strategies as st

from runbook_gateway.hooks.events import Concern
from runbook_gateway.hooks.exemptions import EVERYDAY, Exemptions
from runbook_gateway.hooks.guard import verdict_on
from runbook_gateway.hooks.opening import Runbooks

# Each has one place for a command. Bash runs it in some, and in others it is only text.
FRAMES = [
    "true && @",
    "false || @",
    "ls /dev/null; @",
    "@ | cat",
    "true | @",
    "@ & wait",
    "( @ )",
    "{ @; }",
    "! @",
    "echo $( @ )",
    'echo "a $( @ ) b"',
    "echo `@`",
    "x=$( @ )",
    "echo ${x:-$( @ )}",
    "echo $(( 1 + $( @ )0 ))",
    "[[ -n $( @ ) ]]",
    "cat <( @ )",
    "cat <<< $( @ )",
    "cat <<END\n$( @ )\nEND\ntrue",
    "cat <<'END'\nit's\nEND\n@",
    "if true; then @; fi",
    "if @; then true; fi",
    "for i in 1; do @; done",
    "for i in $( @ ); do true; done",
    "while true; do @; break; done",
    "case a in a) @;; esac",
    "f() { @; }; f",
    "time @",
    "true # it's\n@",
    "echo \\'; @",
    "echo a#b; @",
    "true \\\n && @",
    "bash -c '@'",
    "eval '@'",
    "trap '@' EXIT",
    "echo '@'",
]
STEPS = ["deployctl go", "env A=1 deployctl go", "echo go | xargs deployctl", "command deployctl go", "'deploy'ctl go"]


def framed(step, frames):
    for frame in frames:
        step = frame.replace("@", step)
    return step


def test_a_program_that_bash_runs_is_asked_about(folder, tmp_path):
    folder.write({"a.md": "# A\n\n```sh\ndeployctl rollback\n```\n"})
    runbooks = Runbooks(folder.config, None)
    mark = tmp_path / "ran"
    program = tmp_path / "deployctl"
    program.write_text(f"#!/bin/sh\n: > {mark}\n")
    program.chmod(0o755)

    @given(st.builds(framed, st.sampled_from(STEPS), st.lists(st.sampled_from(FRAMES), max_size=3, unique=True)))
    def check(command):
        mark.unlink(missing_ok=True)
        variables = {"PATH": f"{tmp_path}:/usr/bin:/bin"}
        subprocess.run(["bash", "-c", command], cwd=tmp_path, env=variables, input=b"", capture_output=True, timeout=30)
        if mark.exists():
            verdict = verdict_on(command, runbooks)
            assert verdict and verdict.concern is Concern.UNVERIFIED
            assert "could not be checked" not in verdict.message

    check()


@given(st.text("ab -|&;$()`'\"<>\\\n#{}=", max_size=30))
def test_no_text_breaks_the_quick_check(command):
    assert Exemptions(EVERYDAY).cover_all_of(f"deployctl go; {command}") is False

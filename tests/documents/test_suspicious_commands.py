"""Shell code that will not run as it reads."""

import pytest
from support import page

from runbook_gateway.documents.commands.suspicious import suspicious_commands
from runbook_gateway.documents.document import parse_document


def problems(text):
    return list(suspicious_commands(parse_document(text.encode())))


@pytest.mark.parametrize(
    "text, line, cause",
    [
        ("```sh\nls\nkubectl get pods \u2013n mail \u2014watch\n```", 3, "typographic dash (\u2013)"),
        ("```\ngrep \u201cdisk full\u201d log\n```", 2, "typographic quote"),
        ("```console\n$ rm\xa0-r old\n```", 2, "no-break space"),
        ("- Run:\n\n  ```sh\n  purge \\\n    --all \\ \n    --dry-run\n  ```", 5, "space after its final backslash"),
        ("```powershell\nStop-VM a ` \n  -WhatIf\n```", 2, "space after its final backtick"),
        ("```powershell\naz vm stop \u2013name a\n```", 2, "typographic dash"),
        ("First.\nThen `kubectl get pods \u2013n mail`.", 2, "typographic dash"),
    ],
)
def test_it_is_named_with_its_line(text, line, cause):
    [problem] = problems(text)
    assert (problem.kind, problem.line) == ("suspicious-command", line)
    assert cause in problem.message


@pytest.mark.parametrize(
    "text",
    [
        "```sh\necho 'a \u2013b \u201cc\u201d' # it\u2019s \u2013so\n```",
        "```sh\ncat <<EOF\n\u201ca\u201d \u2013b\nEOF\n```",
        "```console\n$ ls\nls: cannot access \u2018a\u2019\n```",
        "```\nFailed to open \u2018a\u2019\n```",
        "```\nls: cannot access \u2018a\u2019\n```",
        "```powershell\nStop-VM\xa0\u2013Name \u201ca\u201d\n```",
        "```ruby\nlog(\u201ca\u201d)\n```",
        "Prose \u2013with \u201cquotes\u201d, and `ls -l`.",
    ],
)
def test_what_runs_as_it_reads_or_is_no_command_passes(text):
    assert problems(text) == []


def test_verifying_against_such_a_command_warns(repo):
    repo.commit({"a.md": page("A", "```sh\nkubectl get pods \u2013n mail\n```")})
    answer = repo.ask("verify_citation", citation=repo.read("a")["citation"], command="kubectl get pods -n mail")
    assert answer["command"]["differences"] == [{"written": "\u2013n", "proposed": "-n"}]
    assert "will not run as it reads" in answer["warnings"][0]

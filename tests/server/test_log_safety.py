"""Logs and JSON output, which people read in terminals and which several processes share."""

import json

import pytest
from support import page, until

from runbook_gateway.report.log_lines import lines_in

QUERY = "quota \x9b31m exceeded \x7f"


@pytest.fixture
def logging(folder):
    folder.write({"a.md": page("A")}).configure(usage_log="usage.jsonl")
    return folder


def logged_after(server, log, query):
    server.call("search_runbooks", query=query)
    until(lambda: log.exists() and query.split()[0] in log.read_text() and log.read_text().endswith("\n"))
    return log.read_text()


def test_a_terminal_control_in_a_query_is_escaped_in_the_log_and_in_the_reports_json(logging, serve):
    logged = logged_after(serve(logging), logging.root / "usage.jsonl", QUERY)
    printed = logging.cli("report", "--format", "json").stdout

    assert not set("\x9b\x7f") & set(logged + printed)
    assert json.loads(logged)["text"] == json.loads(printed)["missed"][0]["text"] == QUERY


def test_a_line_that_another_writer_cut_short_takes_no_other_with_it(logging, serve):
    log = logging.root / "usage.jsonl"
    server = serve(logging)
    logged_after(server, log, "first")
    with log.open("a") as other_writer:
        other_writer.write('{"format":1,"event":"usage","te')

    last = logged_after(server, log, "second").splitlines()[-1]

    assert json.loads(last)["text"] == "second"
    assert [line and line["text"] for line in lines_in(str(log))] == ["first", None, "second"]


def test_where_nobody_has_an_owner_the_report_does_not_speak_of_owners(repo):
    repo.commit({"a.md": page("A", stale_after="2020-01-01"), "b.md": page("B")})
    assert "owner" not in repo.cli("report", "--format", "markdown").stdout

    repo.commit({"b.md": page("B", owner="web")})
    assert "no owner" in repo.cli("report", "--format", "markdown").stdout

"""`report`: what it counts, and how it shows strangers' text."""

import gzip
import json
import re
import subprocess
from datetime import UTC, datetime, timedelta

import pytest
from markdown_it import MarkdownIt
from support import COMMAND, FORGE_TOKEN, PROJECT, linked, long_page, page, rules, use

from runbook_gateway.report import building

STORED = PROJECT / "tests/stored/usage-format-1.jsonl"
START = datetime(2026, 3, 1, tzinfo=UTC)
HOSTILE = [
    "a | b \\| c",
    "`x` ``y`` <img src=x onerror=alert(1)>",
    '" : 1\n%%{init: {}}%% #quot; ```',
    "[bold]@team :smile: [link](https://example.com) \x1b[2J",
]


def line(kind, text, minute=0, caller="a", **fields):
    time = (START + timedelta(minutes=minute)).isoformat()
    start = {"format": 1, "event": "usage", "time": time, "caller": caller, "tool": "t", "kind": kind, "text": text}
    return json.dumps(start | {"outcome": "ok", "returned": [], "read": None, "missed": []} | fields)


def miss(kind, text, **fields):
    return line(kind, text, missed=[text], **fields)


def read(runbook, **fields):
    return line("service", runbook, returned=[runbook], read=runbook, **fields)


def log(folder, *lines, name="usage.jsonl"):
    (folder.root / name).write_text("".join(f"{line}\n" for line in lines))
    return "--usage", folder.root / name


def report(folder, *options):
    result = folder.cli("report", "--format", "json", *options)
    assert result.exit_code == 0, result.output
    return json.loads(result.stdout)


def missed(found):
    return [(row["kind"], row["text"], row["count"]) for row in found["missed"]]


def column(found, field):
    return {row["id"]: row[field] for row in found["runbooks"]}


@pytest.fixture
def db(folder):
    return folder.write({"db.md": page("Database failover", owner="data"), "web.md": page("Web", owner="@acme/web")})


def test_it_works_with_no_log(folder):
    alerts = rules(linked("Linked", "runbooks/a.md"), {"alert": "Orphan"})
    overdue = page("A", owner="sre", alerts=["Listed"], stale_after="2020-01-01")
    folder.write({"a.md": overdue, "old.md": page("Old", status="retired"), "../rules.yaml": alerts})
    folder.configure(alert_rules="rules.yaml")
    found = report(folder)
    expected = {"id": "a", "owner": "sre", "changed_at": None, "review": "overdue", "review_due": "2020-01-01"}
    assert found["runbooks"] == [expected | {"alerts": ["Linked", "Listed"], "reads": 0}]
    assert found["alerts_without_runbook"] == ["Orphan"]
    assert found["missed"] == []
    assert "overdue since 2020-01-01" in folder.cli("report").stdout
    assert "```mermaid" in folder.cli("report", "--format", "markdown").stdout


def test_the_stored_format_1(examples):
    found = report(examples, "--usage", STORED)
    assert missed(found) == [
        ("alert", "KafkaConsumerLag", 2),
        ("service", "kafka", 1),
        ("search", "zookeeper quorum", 1),
    ]
    reads = column(found, "reads")
    assert reads["checkout"] == 2
    assert reads["postgres/connections"] == 1


@pytest.mark.anyio
async def test_what_a_server_logs_is_reported(db):
    db.configure(usage_log="usage.jsonl")
    async with db.stdio() as client:
        await use(client, "find_runbook_for_alert", alert="KafkaLag")
        await use(client, "search_runbooks", query="failover")
        await use(client, "read_runbook", service="db")
        await use(client, "search_runbooks", query="web zebra horse pony")
    assert missed(report(db)) == [("alert", "KafkaLag", 1), ("search", "web zebra horse pony", 1)]


@pytest.mark.parametrize(
    "reading, is_missed",
    [
        (read("db", minute=12), False),
        (read("db", minute=12, caller="b"), True),
        (read("web", minute=12), True),
        (read("db", minute=9), True),
        (read("db", minute=41), True),
    ],
)
def test_a_search_failed_unless_its_caller_soon_read_a_hit(db, reading, is_missed):
    # As when two replicas each got one of the requests.
    logs = [*log(db, reading), *log(db, line("search", "stuck", 10, returned=["x", "db"]), name="other")]
    assert bool(missed(report(db, *logs))) == is_missed


def test_spellings_of_one_miss_are_counted_together(db):
    lines = [miss("alert", "disk_full"), miss("alert", "DiskFull", minute=1), line("alert", "A, B", missed=["A", "B"])]
    lines += [miss("search", "Quorum  lost"), miss("search", "QUORUM LOST"), miss("search", "quorum lost", minute=1)]
    expected = [("search", "quorum lost", 3), ("alert", "DiskFull", 2), ("alert", "A", 1), ("alert", "B", 1)]
    assert missed(report(db, *log(db, *lines))) == expected


def test_a_miss_that_has_since_got_a_runbook_is_not_one_to_write(db):
    usage = log(db, miss("alert", "QuorumLost"), miss("service", "zookeeper"), miss("search", "zookeeper quorum"))
    assert len(missed(report(db, *usage))) == 3
    db.write({"zookeeper.md": page("ZooKeeper quorum", "Restore the ZooKeeper quorum.", alerts=["QuorumLost"])})
    found = report(db, *usage)
    assert missed(found) == []
    assert [row["runbook"] for row in found["since_answered"]] == ["zookeeper"] * 3


def test_a_renamed_runbook_keeps_its_reads(folder):
    folder.write({"new.md": page("New", aliases=["old"])})
    assert column(report(folder, *log(folder, read("old"), read("new"), read("gone"))), "reads") == {"new": 2}


def test_an_owner_sees_their_own_gaps_and_those_that_are_nobodys(db):
    alerts = [{"alert": name, "labels": {"team": name}} for name in ("data", "acme/web", "unheard-of")]
    db.write({"../rules.yaml": rules(*alerts)}).configure(alert_rules="rules.yaml")
    usage = log(db, miss("service", "db/restore"), miss("service", "web/slow"), miss("search", "quorum"))
    found = report(db, *usage, "--owner", "acme/web")
    assert list(column(found, "owner")) == ["web"]
    assert found["alerts_without_runbook"] == ["acme/web", "unheard-of"]
    assert [row["text"] for row in found["missed"]] == ["quorum", "web/slow"]


@pytest.mark.parametrize(
    "since, reads",
    [("2026-03-02", 2), ("2 March 2026", 2), ("2026-03-02T03:00+02:00", 1), ("7d", 1), ("1h", 0), ("9999 years", 3)],
)
def test_since(db, since, reads):
    yesterday = (datetime.now(UTC) - START).total_seconds() / 60 - 24 * 60
    usage = log(db, read("db"), read("db", minute=24 * 60), read("db", minute=yesterday))
    assert column(report(db, *usage, "--since", since), "reads")["db"] == reads


def test_an_ambiguous_date_is_refused(db):
    assert "ambiguous" in db.cli("report", "--since", "01/02/2026").stderr


def test_a_containers_whole_log_can_be_piped_in(db):
    whole = read("db")
    counted = [
        f"[pod/gateway] 2026-03-01T00:00:00Z {whole}\r",
        json.dumps({"log": whole + "\n", "stream": "stderr"}),
        json.dumps(json.loads(whole), sort_keys=True),
        whole[:50] + whole,
    ]
    skipped = [whole[:-9], "Info: usage", '{"event": "audit"}', whole.replace(": 1,", ": 2,"), "[usage" * 100_000]
    skipped += [line("search", "x", missed=3), line("search", "x", time="9999-12-31T23:59:59-23:00")]
    data = "\n".join([*counted, "", *skipped, whole]).encode() + b"\n\xff\0"
    command = [*COMMAND, "report", "--usage", "-", "--format", "json"]
    found = json.loads(subprocess.run(command, input=data, cwd=db.root, capture_output=True, check=True).stdout)
    assert column(found, "reads")["db"] == len(counted) + 1
    assert found["usage"]["skipped_lines"] == len(skipped) + 1


def test_a_rotated_log_is_read_and_a_repeated_one_counted_once(db):
    rotated = db.root / "usage.1.gz"
    rotated.write_bytes(gzip.compress(read("db").encode()))
    usage = log(db, read("db"))
    assert column(report(db, *usage, *usage, "--usage", rotated), "reads")["db"] == 2


@pytest.mark.parametrize(
    "data, cause", [(read("db").encode("utf-16"), "UTF-16"), (gzip.compress(read("db").encode())[:-9], "damaged")]
)
def test_a_log_that_cannot_be_read_is_refused(db, data, cause):
    db.write({"../log": data})
    result = db.cli("report", "--usage", db.root / "log")
    assert result.exit_code == 2
    assert cause in result.stderr


def test_past_the_limit_the_rarest_misses_are_left_out_and_it_says_so(db, monkeypatch):
    monkeypatch.setattr(building, "MAX_MISSES", 1)
    found = report(db, *log(db, miss("alert", "B"), miss("alert", "A"), miss("alert", "B")))
    assert missed(found) == [("alert", "B", 2)]
    assert "commonest" in found["warnings"][0]


@pytest.fixture
def commit_on(repo, monkeypatch):
    def commit(day, files=None):
        for role in ("AUTHOR", "COMMITTER"):
            monkeypatch.setenv(f"GIT_{role}_DATE", f"{day}T12:00:00Z")
        repo.commit(files)

    return commit


def days(folder):
    return {name: time and time[:10] for name, time in column(report(folder), "changed_at").items()}


def test_only_a_change_of_the_body_counts(repo, commit_on):
    commit_on("2020-01-01", {"a.md": page("Draft"), "../docs/b.md": long_page("B"), "c.md": page("C")})
    commit_on("2020-02-02", {"a.md": long_page("A")})
    for number in range(7):
        commit_on("2020-03-03", {"a.md": long_page("A", revision=number)})
    repo.move("a.md", "db/a.md")
    repo.move("../docs/b.md", "b.md")
    commit_on("2020-04-04", {"c.md": page("C", "Other steps.")})
    commit_on("2020-05-05", {"c.md": page("C")})
    assert days(repo) == {"b": "2020-01-01", "c": "2020-05-05", "db/a": "2020-02-02"}


def test_uncommitted_work(repo, commit_on):
    commit_on("2020-01-01", {f"{name}.md": page(name) for name in "abc"})
    repo.write({"a.md": page("a", "Other steps."), "b.md": page("b", owner="sre"), "new.md": page("New")})
    repo.move("c.md", "d.md")
    assert days(repo) == {"a": None, "b": "2020-01-01", "d": "2020-01-01", "new": None}


def test_a_shallow_clone_knows_only_the_changes_that_it_holds(repo, commit_on):
    commit_on("2020-01-01", {"a.md": page("A"), "b.md": page("B")})
    commit_on("2020-02-02")
    commit_on("2020-03-03", {"a.md": page("A", owner="sre"), "b.md": page("B", "Other steps.")})
    assert days(repo.clone("shallow", "--depth=2")) == {"a": None, "b": "2020-03-03"}


def test_the_text_leads_with_what_to_do_and_the_most_read_first(repo, commit_on):
    vouched = page("C", owner="sre", stale_after="2999-01-01")
    commit_on("2020-01-01", {"rare.md": page("A"), "popular.md": page("B", owner="sre"), "vouched.md": vouched})
    text = repo.cli("report", *log(repo, miss("alert", "Lag"), read("popular"))).stdout
    sections = {part.splitlines()[0]: part for part in text.split("\n\n")[1:]}
    assert list(sections) == ["Runbooks to write", "Runbooks to review", "Runbooks with no owner", "By owner"]
    assert re.findall(r"(\w+) +unchanged since 2020-01-01", sections["Runbooks to review"]) == ["popular", "rare"]
    assert "▇" in sections["Runbooks to write"]


@pytest.mark.parametrize("query", HOSTILE)
def test_a_query_stays_text_in_markdown(db, query):
    text = db.cli("report", "--format", "markdown", *log(db, miss("search", query))).stdout
    tokens = MarkdownIt("commonmark").enable("table").parse(text)
    cells = [tokens[place + 1].children for place, token in enumerate(tokens) if token.type == "td_open"]
    [shown] = cells[1]
    assert shown.type == "code_inline"
    assert "".join(shown.content.split()) == "".join(query.split()).replace("\x1b", "\\x1b")
    [chart] = [token for token in tokens if token.type == "fence"]
    assert re.fullmatch(r'pie showData\n +title Most missed\n +"1\. [\w ./…-]+" : 1\n', chart.content)


def test_a_query_stays_text_in_a_terminal(db):
    text = db.cli("report", *log(db, miss("search", HOSTILE[3]))).stdout
    assert HOSTILE[3].replace("\x1b", "\\x1b") in text


def test_a_credential_in_a_log_is_masked(db):
    assert FORGE_TOKEN not in json.dumps(report(db, *log(db, miss("search", f"bad {FORGE_TOKEN}"))))

"""Finding the names and links that we know in a notification whose format we do not know."""

import json

import pytest
from support import ask, linked, page, rules

URL = "https://docs.example.com/runbooks/db/failover/"
WORDINGS = [
    "Triggered: {}",
    "#4711: {}",
    "** PROBLEM Service Alert: db-1/{} is CRITICAL **",
    "[JIRA] (OPS-12) {} on node-3\n\nReporter: on-call\nComponent: postgres",
    "Alertname  Starts At  State\n{}   2027-01-04 13:45:07 UTC  active",
    "hey, got paged for `{}` again, any idea?",
    "ALRT 88 _{}_ sev1. Reply 4:Ack, 6:Resolve",
    "【障害】{}が発生しました",
    "<table><tr><td>Alert</td><td><b>{}</b></td></tr></table>",
    json.dumps({"sections": [{"activityTitle": "🔥 **{}**", "facts": [{"name": "job", "value": "postgres"}]}]}),
    json.dumps({"Message": json.dumps({"essentials": {"alertRule": "{}", "monitorCondition": "Fired"}})}),
    '{} {"host": "db-1"}',
]


@pytest.fixture
def site(repo):
    repo.configure(alert_rules=["r.yaml"])
    titles = {
        "db/disk-full.md": "Disk",
        "db/failover.md": "Failover",
        "db/node-exporter.md": "Exporter",
        "postgres.md": "Postgres",
        "graph.md": "Graph",
        "web/queue-backlog.md": "Queue",
        "web/high-cpu-on-workers.md": "Workers",
    }
    headings = ["ApiTooSlow", "cache_cold", "Next steps", "Clean-up", "PostgreSQL"]
    return repo.write(
        {path: page(title) for path, title in titles.items()}
        | {
            "all.md": page("All", "\n\n".join(f"## {heading}\n\nAct." for heading in headings)),
            "listed.md": page("Listed", alerts=["High CPU", "NodeDown", "Watchdog", "Latency (ms) > 90%", "down"]),
            "../r.yaml": rules(linked("PrimaryLost", "db/failover.md"), {"alert": "DiskFull Soon"}),
        }
    )


def find(site, text):
    return site.ask("find_runbook_for_alert", alert=text)


def found(site, text):
    return [match["title"] for match in find(site, text).get("matches", [])]


@pytest.mark.parametrize("wording", WORDINGS)
def test_each_kind_of_name_is_found_in_each_wording(site, wording):
    view = site.view()
    titles = {"DiskFull": "Disk", "disk_full": "Disk", "ApiTooSlow": "All", "cache_cold": "All"}
    titles |= {"PrimaryLost": "Failover", "High CPU": "Listed", "Latency (ms) > 90%": "Listed"}
    for name, title in titles.items():
        result = ask(view, "find_runbook_for_alert", alert=wording.replace("{}", name))
        assert [(match["alert"], match["certain"]) for match in result.get("matches", [])] == [(name, False)]
        assert result["reading"]["title"] == title
        assert result["warnings"] == [
            f"Not certain: {name!r} was only found in the text. Check that the runbook is for this alert."
        ]


@pytest.mark.parametrize(
    "text, title",
    [
        ("Triggered: Queue backlog", "Queue"),
        ("Queue backlog\nValue: 17", "Queue"),
        ('{"attachments": [{"title": "Triggered: Queue backlog"}]}', "Queue"),
        ("Triggered: Watchdog", "Listed"),
        ("prod-DiskFull", "Disk"),
        ("Alarm disk-full fired on db-1", "Disk"),
        ("db-1\ndisk-full since 13:45", "Disk"),
        ("DISKFULL ON DB-1", "Disk"),
        ("Disk\u200bFull fired", "Disk"),
        ("[Triggered] DiskFull on db-1", "Disk"),
        ("alertname=DiskFull on db-1", "Disk"),
        ("Node down on db-1", "Listed"),
        ("DiskFull fired, and took the node down", "Disk"),
        ("High CPU on workers fired", "Workers"),
    ],
)
def test_other_places_and_spellings(site, text, title):
    assert found(site, text) == [title]


@pytest.mark.parametrize(
    "text",
    [
        "Triggered: postgres",
        "the watchdog says that postgres is down",
        "Triggered: Next steps",
        "Alert: please clean-up",
        "PostgreSQL is slow",
        "Shorten the queue backlog",
        "Reword queue-backlog",
        "Alert text in web/queue_backlog.md",
        "DiskFullish fired",
        "node_disk_full_total rose",
        "Triggered: disk-full-soon",
        "Triggered: DiskFull Soon",
        "Latency (ms) < 90% again",
        "Check the node. Down the line, fix it.",
        "#12 FanStopped - node down since 03:10",
        "Triggered: FanStopped\njob: node_exporter",
        "[FIRING:1] Postgres replication lag\njob: node_exporter",
        "FanStopped: https://grafana.example.com/d/DiskFull http://prometheus:9090/graph",
        '{"disk_full": "no"}',
    ],
)
def test_what_is_no_known_alert_opens_nothing(site, text):
    assert find(site, text)["error"] == "no_runbook_for_alert"


def test_a_name_and_the_label_after_it_are_not_one_longer_name(site):
    site.write({"DiskFullCritical.md": page("Critical", alerts="DiskFullCritical")})
    assert found(site, "Triggered: DiskFull critical") == ["Disk"]


def test_a_word_that_many_pages_use_is_no_alert(site):
    site.write({"tools.md": page("Tools", "## GitHub\n\nLog in.")})
    assert found(site, "Is GitHub slow?") == ["Tools"]
    site.write({f"how-{number}.md": page("How", "Open GitHub.") for number in range(6)})
    assert found(site, "Is GitHub slow?") == []


def test_a_components_index_page_is_no_alert(site):
    site.write({"QueueWorker/README.md": page("Overview")})
    assert found(site, "Restarted QueueWorker") == ["Overview"]
    site.write({"QueueWorker/a.md": page("A"), "QueueWorker/b.md": page("B")})
    assert found(site, "Restarted QueueWorker") == []


def test_several_alerts_are_listed_and_none_is_opened(site):
    result = find(site, "[FIRING:2] postgres (critical)\n• DiskFull\n• ApiTooSlow")
    assert [match["title"] for match in result["matches"]] == ["Disk", "All"]
    assert result["reading"] is None


@pytest.mark.parametrize(
    "text",
    [
        "On node_exporter: DiskFull",
        '{"job": "node_exporter", "check": "DiskFull"}',
        f"DiskFull fired. If it gets worse, see {URL}.",
    ],
)
def test_an_alerts_name_outweighs_a_job_or_a_passing_link(site, text):
    result = find(site, text)
    assert len(result["matches"]) == 2
    assert result["reading"]["title"] == result["matches"][0]["title"] == "Disk"


@pytest.mark.parametrize(
    "text, is_certain",
    [
        (f"Something broke (see {URL}).", False),
        (f"[FIRING:1] FanStopped\nSteps: {URL}", False),
        (json.dumps({"deep": [{"documentation": {"content": f"Follow {URL}"}}]}), False),
        (f"Something broke\nRunbook: {URL}", True),
        (f'<p>DiskFull fired. <a href="{URL}">Open the runbook</a></p>', True),
        (URL, True),
    ],
)
def test_a_link_is_followed_and_is_certain_if_it_says_what_it_is(site, text, is_certain):
    [match] = find(site, text)["matches"]
    assert (match["title"], match["matched_by"], match["certain"]) == ("Failover", "runbook_url", is_certain)


HIDDEN = {
    "pay/PayDown.md": page("Pay", "FanStopped, GitHub.\n\n## PayLate\n\nWait.", alerts=["High CPU usage", "Fan*"]),
    "pay/disk-full.md": page("Other disk"),
    "pay/fan.md": page("Fan"),
    "pay/broken.md": "<<<<<<< a\nFanStopped\n=======\nb\n>>>>>>> b\n",
    "pay/old.rst": "FanStopped\n==========\n",
    "pay/scan.pdf": b"%PDF",
    "pay/links.md": page("Links", "[The notes](../web/notes.rst)"),
    **{f"pay/{number}.md": page("Pay", "Ask on GitHub about the lamp.") for number in range(6)},
    "../pay.yaml": rules(linked("High CPU stall", "pay/PayDown.md"), linked("PayRule", "pay/PayDown.md")),
}


@pytest.mark.parametrize(
    "text",
    [
        *(f"Triggered: {name}" for name in ("PayDown", "PayLate", "PayRule", "DiskFull", "FanStopped")),
        "High CPU usage fired",
        "High CPU stall fired",
        "[FIRING:2] High CPU usage (prod)",
        "[FIRING:1] FanStopped\nPayDown",
        "Is GitHub slow?",
        "Broken, see https://docs.example.com/runbooks/pay/paydown/",
        "FanStopped",
        "LampOut",
        "PayDownSoon",
    ],
)
def test_a_hidden_services_names_links_and_pages_change_no_byte(site, text):
    site.configure(alert_rules=["*.yaml"])
    site.write({"web/tools.md": page("Tools", "## GitHub\n\nThe lamp."), "web/notes.rst": "LampOut\n=======\n"})

    def answer(*visible):
        return json.dumps(ask(site.view(*visible), "find_runbook_for_alert", alert=text))

    missing, seen_whole = answer("db", "web", "listed"), answer()
    site.write(HIDDEN)
    assert answer("db", "web", "listed") == missing
    assert answer() != seen_whole

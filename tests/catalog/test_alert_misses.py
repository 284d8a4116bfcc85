"""An alert that leads to no runbook: its candidates, and when we may say that there is none."""

import json

import pytest
from support import FORGE_TOKEN, ask, page, rules

from runbook_gateway.usage.lookups import lookup_of

CLAIM = "There is no runbook"


@pytest.fixture
def site(repo):
    repo.git("remote", "add", "origin", "https://github.com/acme/ops.git")
    repo.commit(
        {
            "cooling.md": page("Cooling", "Swap the blower when a chassis overheats."),
            "storage.md": page("Storage", "Free some space on the NFS server."),
            "Lag.md": page("Replication"),
        }
    )
    return repo


def find(site, text):
    return site.ask("find_runbook_for_alert", alert=text)


def titles(refusal):
    return [candidate["title"] for candidate in refusal["candidates"]]


def test_a_certain_name_that_no_page_mentions_has_no_runbook(site):
    site.commit({"other.md": page("Other", "UnfanStopped and FanStoppedSoon are other alerts.")})
    assert find(site, "FanStopped")["message"].startswith(CLAIM)


@pytest.mark.parametrize("text", ["Triggered: FanStopped", "[FIRING:2] FanStopped", "Fan stopped on db-1"])
def test_an_uncertain_name_is_never_said_to_have_none(site, text):
    assert "no runbook" not in find(site, text)["message"]


@pytest.mark.parametrize("written", ["FanStopped", "`fan_stopped`", "fan\\_stopped", "Fan\nstopped"])
def test_a_page_that_mentions_the_name_comes_first_and_is_not_opened(site, written):
    site.commit({f"fan-{number}.md": page("Fans", "Stopped? A fan has stopped.") for number in range(12)})
    site.commit({"table.md": page("Table", f"## Other\n\nNo.\n\n## Hardware\n\nOn {written}, call the vendor.")})
    refusal = find(site, "FanStopped")
    assert CLAIM not in refusal["message"]
    assert [candidate["mentions_alert"] for candidate in refusal["candidates"]] == [True, False, False]
    assert site.verify(refusal["candidates"][0]["citation"], "call the vendor")["quote_found"]
    assert refusal["candidates"][0]["section"] == "hardware"
    assert "vendor" not in json.dumps(refusal)


def test_the_description_and_the_rules_annotations_are_searched(site):
    labelled = {"labels": {"alertname": "Xyz"}, "annotations": {"description": "The chassis overheats"}}
    assert titles(find(site, json.dumps(labelled))) == ["Cooling"]
    assert titles(find(site, "Triggered: Xyz\nThe chassis overheats")) == ["Cooling"]
    site.write({"../r.yaml": rules({"alert": "Xyz", "annotations": {"summary": "{{ $labels.a }} needs NFS space"}})})
    site.configure(alert_rules=["r.yaml"])
    assert titles(find(site, "Xyz")) == ["Storage"]


def test_a_page_whose_name_is_a_part_of_the_alerts_is_named(site):
    refusal = find(site, "LagCritical")
    assert titles(refusal) == ["Replication"]
    assert CLAIM not in refusal["message"]


@pytest.mark.parametrize(
    "path, content",
    [
        ("ops.rst", "Ops\n===\n\nFanStopped\n----------\n"),
        ("ops.adoc", "= Ops\n\n== FanStopped\n"),
        ("ops.md", "# Ops\n\n<<<<<<< a\nFanStopped\n=======\nb\n>>>>>>> b\n"),
        ("ops.md", "# Ops\n\nFanStopped\n".encode("utf-16")),
        ("ops.md", page("Ops", "FanStopped", status="retired")),
    ],
    ids=["rst", "adoc", "conflict", "utf-16", "retired"],
)
def test_a_page_that_is_not_served_is_named_with_its_permalink(site, path, content):
    commit = site.commit({path: content})
    message = find(site, "FanStopped")["message"]
    assert f"https://github.com/acme/ops/blob/{commit}/runbooks/{path}" in message
    assert CLAIM not in message
    assert find(site, "LampOut")["message"].startswith(CLAIM)


def test_so_is_one_that_a_runbook_links_to(site):
    site.commit({"ops/more.rst": "FanStopped\n", "ops/main.md": page("Ops", "[More](more.rst)")})
    assert "runbooks/ops/more.rst" in find(site, "FanStopped")["message"]


def test_an_edit_to_such_a_page_counts_at_once(site):
    view = site.write({"ops.rst": "Nothing\n"}).view()
    assert ask(view, "find_runbook_for_alert", alert="FanStopped")["message"].startswith(CLAIM)
    site.write({"ops.rst": "FanStopped, at last\n"})
    assert "ops.rst" in ask(view, "find_runbook_for_alert", alert="FanStopped")["message"]


def test_pages_that_cannot_be_searched_are_counted(site):
    site.commit({"fan-repair.pdf": b"%PDF", "holidays.pdf": b"%PDF"})
    message = find(site, "FanStopped")["message"]
    assert "2 pages could not be searched, such as runbooks/fan-repair.pdf" in message
    assert CLAIM not in message and "holidays" not in message


def test_a_page_whose_service_is_in_doubt_is_not_searched_for_a_restricted_caller(site):
    def message(body):
        site.write({"cooling/notes.md": f"---\nowner: [\n---\n{body}\n"})
        return ask(site.view("cooling"), "find_runbook_for_alert", alert="FanStopped")["message"]

    assert message("FanStopped") == message("Something else")
    assert CLAIM not in message("Something else")


@pytest.mark.parametrize(
    "text, logged",
    [
        ("home-nfs has 10% of space left", "home-nfs has 10% of space left"),
        ("Triggered: FanStopped\ncustomer: zebra", "FanStopped"),
        ('{"customer": "zebra", "title": "The fan has stopped"}', "The fan has stopped"),
        ('{"routing_key": "R0aBcDeF", "note": "the fan has stopped"}', "the fan has stopped"),
        ('{"routing_key": "R0aBcDeF"}', "(untitled)"),
        ("[FIRING:2] hardware (critical)", "hardware (critical)"),
        (f"Login with {FORGE_TOKEN} fails", "Login with REDACTED_CREDENTIAL fails"),
    ],
)
def test_every_miss_reaches_the_usage_log(site, text, logged):
    lookup = lookup_of("find_runbook_for_alert", {"alert": text}, find(site, text))
    assert (lookup["text"], lookup["missed"]) == (logged, [logged])


def test_the_command_lists_the_candidates(site):
    result = site.cli("alert", "home-nfs has 10% of space left")
    assert result.exit_code == 1
    assert site.read("storage")["citation"] in result.stderr

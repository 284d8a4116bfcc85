"""Seeded properties of notifications and rule files."""

import importlib
import json

import pytest
import yaml
from generated_text import texts
from hypothesis import given
from hypothesis import strategies as st
from support import ask, linked, page, rules

from runbook_gateway.documents.alerts.rules import parse_rule_file


def json_values(keys, leaves):
    def containers(inner):
        return st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(keys.split()), inner, max_size=4)

    return st.recursive(st.none() | st.integers() | leaves, containers, max_leaves=12)


notification_text = texts(
    *'[FIRING:1]|[RESOLVED]|[Triggered on {|}] |ALARM: "|" in |Labels:|Annotations:|Source:|\n - | = | |(|)|\n'.split(
        "|"
    ),
    *"alertname runbook_url Runbook: Burn DiskFull postgres https://d.example/runbooks/ < > | # { [ {{ … %".split(),
    size=14,
)
notification_json = json_values(
    "alerts labels alertname annotations runbook_url status payload custom_details firing Message AlarmName title "
    "actions url text slo rulename commonLabels",
    notification_text,
).map(json.dumps)


@pytest.fixture
def view(repo):
    repo.configure(alert_rules=["r.yaml"])
    burning = rules(linked("Burn", "{{ toLower $labels.slo }}.md"), linked("Burn", "disk-full.md#x", slo="a"))
    repo.commit({"disk-full.md": page("Disk"), "postgres.md": page("Postgres"), "../r.yaml": burning})
    return repo.view()


@given(notification_text | notification_json)
def test_any_notification_gets_an_answer(view, text):
    answer = ask(view, "find_runbook_for_alert", alert=text)
    assert answer.get("matches") or answer["error"] in ("invalid_arguments", "no_runbook_for_alert")


label_values = st.lists(
    st.sampled_from(["postgres", "disk-full", "critical", "10.0.0.1:9100", "a=b", "(x)"]), max_size=4
)


@given(st.sampled_from(["DiskFull", "FanStopped"]), label_values, label_values, st.booleans())
def test_a_titles_other_values_never_change_the_answer(view, name, grouped, others, is_grouped_by_name):
    grouped = [value for value in grouped if value != "(x)"]
    (grouped if is_grouped_by_name else others).insert(0, name)
    answer = ask(view, "find_runbook_for_alert", alert=f"[FIRING:1] {' '.join(grouped)} ({' '.join(others)})")
    assert answer == ask(view, "find_runbook_for_alert", alert=name)


rule_documents = json_values(
    "groups rules alert expr title data model type name duration conditions evaluator params labels annotations "
    "grafana_alert record runbook",
    st.sampled_from(
        ["alerting", "threshold", "classic_conditions", "60", "²", "groups:\n- rules: [", rules({"alert": "A"})]
    ),
)


@given(rule_documents, st.sampled_from([json.dumps, yaml.safe_dump]))
def test_any_document_gives_rules_that_have_a_name_and_a_line(document, dump):
    text = dump({"rules": [document], "other": document})
    for rule in parse_rule_file("r.yaml", text.encode()).rules:
        assert rule.name
        assert 1 <= rule.line <= text.count("\n") + 1


around_a_name = st.text(" \n\t.,:;!?()[]<>*`'\"#|/=🔥“”障", max_size=6)
filler = st.lists(st.sampled_from("the postgres host db-1 95% is 2027-01-04T13:45Z job=web Größe".split()), max_size=6)


@given(filler, around_a_name, around_a_name, filler, st.booleans())
def test_a_known_name_is_found_whatever_stands_around_it(view, before, opening, closing, after, is_json):
    text = f"{' '.join(before)} {opening}DiskFull{closing} {' '.join(after)}"
    answer = ask(view, "find_runbook_for_alert", alert=json.dumps({"a": [{"b": text}]}) if is_json else text)
    assert [match["title"] for match in answer["matches"]] == ["Disk"]


NAMES = ["DiskFull", "Replica lag is high", "Größe überschritten", "Http 5xx"]
name_pieces = "disk Full DISKFULL DiskFull replica lag is high GRÖSSE größe überschritten http 5xx 🔥 - x".split()


@pytest.fixture
def listing_view(repo):
    return repo.write({"a.md": page("A", alerts=NAMES)}).view()


@given(st.lists(st.sampled_from(NAMES + name_pieces), max_size=10))
def test_a_long_text_has_the_same_names_found_as_a_short_one(listing_view, pieces):
    # A long text goes through a sieve first, where NumPy is loaded.
    importlib.import_module("numpy")

    def names_in(text):
        return [find.name for find in listing_view.alerts.known_names.in_text(text)]

    text = "\n" + " ".join(pieces)
    assert names_in(" " * 3000 + text) == names_in(text)
    assert set(names_in(text)) >= set(pieces) & set(NAMES[1:])

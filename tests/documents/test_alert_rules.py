"""Reading alert rules from the files that teams keep them in."""

import json
import textwrap

import pytest
import yaml
from support import FORGE_TOKEN, linked, page, rules

from runbook_gateway.documents.alerts.rules import parse_rule_file

LINK = {"runbook_url": "runbooks/web.md"}
RULE = {"alert": "Down", "expr": "up == 0", "for": "5m", "annotations": LINK}
GROUPS = {"groups": [{"name": "g", "rules": [{"record": "r", "expr": "1"}, RULE]}]}
GRAFANA = {"title": "Down", "for": "5m", "annotations": LINK, "data": [{"refId": "A", "model": {"expr": "up == 0"}}]}
SAVED = {"type": "alerting", "name": "Down", "query": "up == 0", "duration": 300, "annotations": LINK | {"a": "🔥"}}
FORMS = {
    "ConfigMap": {"kind": "ConfigMap", "data": {"a.yml": yaml.safe_dump(GROUPS), "other": "a: {{ b }}"}},
    "ConfigMap of JSON": {"kind": "List", "items": [{"data": {"a.json": json.dumps(GROUPS)}}]},
    "applied manifest": {"metadata": {"annotations": {"last": json.dumps(GROUPS)}}, "spec": GROUPS},
    "kube-prometheus-stack": {"additionalPrometheusRulesMap": {"web": GROUPS}, "ingress": {"rules": [{"host": "a"}]}},
    "Prometheus chart": {"serverFiles": {"alerting_rules.yml": GROUPS}},
    "list in values": {"metrics": {"prometheusRule": {"additionalRules": [RULE]}}},
    "keyed by name": {"rules": {"Down": {"expr": "up == 0", "for": "5m", "annotations": {"playbook": "web.md"}}}},
    "Grafana": {"apiVersion": 1, "groups": [{"name": "g", "folder": "f", "rules": [GRAFANA]}]},
    "saved": {"status": "success", "data": {"groups": [{"rules": [{"type": "recording", "name": "r"}, SAVED]}]}},
}


@pytest.fixture
def site(repo):
    repo.configure(alert_rules=["r.yaml"])
    return repo.write({"web.md": page("Web")})


@pytest.mark.parametrize("dump", [yaml.safe_dump, json.dumps])
@pytest.mark.parametrize("form", FORMS)
def test_each_form(site, form, dump):
    result = site.write({"../r.yaml": dump(FORMS[form])}).ask("find_runbook_for_alert", alert="Down")
    assert result["reading"]["title"] == "Web"
    assert result["rule"]["expression"] == "up == 0"
    assert result["rule"]["pending_for"] == "5m"
    assert result["warnings"] == []
    assert site.findings() == []


def test_a_grafana_rules_threshold_is_part_of_its_expression():
    threshold = {"type": "threshold", "expression": "B", "conditions": [{"evaluator": {"type": "gt", "params": [3]}}]}
    models = {"A": {"expr": "load"}, "B": {"type": "reduce", "reducer": "last", "expression": "A"}, "C": threshold}
    rule = {"title": "Load High", "data": [{"refId": name, "model": model} for name, model in models.items()]}
    [read] = parse_rule_file("r.yaml", yaml.safe_dump({"groups": [{"rules": [rule]}]}).encode()).rules
    assert read.expression == "A: load\nB: last(A)\nC: B > 3"


def test_a_finding_in_a_configmap_has_the_files_line(site):
    text = "kind: ConfigMap\ndata:\n  a.yml: |\n" + textwrap.indent(rules(linked("Down", "runbooks/gone.md")), "    ")
    [finding] = site.write({"../r.yaml": text}).findings()
    assert finding["rule"] == "alert-link"
    assert "alert: Down" in text.split("\n")[finding["line"] - 1]


def test_a_template_inside_a_configmap_is_reported(site):
    text = yaml.safe_dump({"data": {"a.yml": "groups:\n- {{ include 'x' }}: 1\n"}})
    assert [finding["rule"] for finding in site.write({"../r.yaml": text}).findings()] == ["rule-file-skipped"]


def test_a_named_file_with_no_rule_is_reported(site):
    [finding] = site.write({"../r.yaml": "kind: Service"}).findings()
    assert finding["message"].startswith("No alert rule is here.")


@pytest.mark.parametrize("field", ["expr: {}", "labels: {{a: {}}}", "annotations: {{a: {}}}", "labels: {{{}: a}}"])
@pytest.mark.parametrize("escaped", ['"a\\U000E0041\\u202e"', '"\\x67' + FORGE_TOKEN[1:] + '"'])
def test_no_escape_brings_hidden_text_or_a_credential_out(site, field, escaped):
    site.write({"../r.yaml": f"groups:\n- rules:\n  - alert: Web\n    {field.format(escaped)}\n"})
    shown = json.dumps(site.ask("find_runbook_for_alert", alert="Web")["rule"], ensure_ascii=False)
    assert shown.isascii()
    assert FORGE_TOKEN not in shown

import pytest
import yaml
from support import linked, page, rules


def find(folder, alert, **arguments):
    return folder.ask("find_runbook_for_alert", alert=alert, **arguments)


def found(folder, alert, **arguments):
    return [(match["title"], match["matched_by"]) for match in find(folder, alert, **arguments).get("matches", [])]


@pytest.fixture
def site(repo):
    repo.git("remote", "add", "origin", "https://github.com/acme/ops.git")
    repo.configure(alert_rules=["rules"])
    files = {"db/DiskFull.md": page("Disk", "## Fix\n\nGrow."), "db/README.md": page("DB"), "web.md": page("Web")}
    return repo.write(files | {"../rules/r.yaml": rules()})


def test_the_first_level_with_a_match_wins(site):
    assert found(site, "diskfull") == [("Disk", "file_name")]
    site.write({"../rules/r.yaml": rules(linked("DiskFull", "runbooks/web.md"))})
    assert found(site, "DiskFull") == [("Web", "alert_rule")]
    site.write({"a.md": page("A", alerts="DiskFull"), "b.md": page("B", alerts=["x", "DISKFULL"])})
    assert found(site, "DiskFull") == [("A", "alerts"), ("B", "alerts")]
    assert find(site, "DiskFull")["reading"] is None
    assert found(site, "DiskFull", runbook_url="db/README.md") == [("DB", "runbook_url")]
    assert (
        "runbook_url leads to no runbook" in find(site, "DiskFull", runbook_url="https://example.com/x")["warnings"][0]
    )


@pytest.mark.parametrize("alert", ["DiskFul", "Disk Full", "README", "%"])
def test_never_fuzzy(site, alert):
    refusal = find(site, alert)
    assert refusal["error"] == "no_runbook_for_alert" and "search_runbooks" in refusal["message"]


@pytest.mark.parametrize(
    "link, title",
    [
        ("https://github.com/acme/ops/blob/main/runbooks/db/DiskFull.md?plain=1", "Disk"),
        ("https://github.com/acme/ops/tree/main/runbooks/db", "DB"),
        ("https://docs.example.com/ops/db/diskfull/", "Disk"),
        ("https://docs.example.com/ops/db/DiskFull.html", "Disk"),
        ("https://docs.example.com/runbooks/web/", "Web"),
        ("https://docs.example.com/web", "Web"),
        ("runbooks/db/DiskFull.md", "Disk"),
        ("./db/DiskFull.md", "Disk"),
        ("runbook://db/diskfull", "Disk"),
        ("https://github.com/other/ops/blob/main/runbooks/db/DiskFull.md", None),
        ("https://github.com/other/project/blob/main/README.md", None),
        ("https://vendor.example.com/guide/README", None),
        ("https://vendor.example.com/guide/web", None),
        ("https://vendor.example.com/guide/db/README", None),
        ("https://vendor.example.com/other/diskfull", None),
        ("https://[broken", None),
        ("../../etc/passwd", None),
    ],
)
def test_links_match_the_catalog_but_not_by_accident(site, link, title):
    assert found(site, "X", runbook_url=link) == ([(title, "runbook_url")] if title else [])


def test_a_configured_site_rules_out_the_others(site):
    site.configure(sources=[{"path": "runbooks", "site_url": "https://docs.example.com/ops"}])
    assert found(site, "X", runbook_url="https://docs.example.com/ops/web/") == [("Web", "runbook_url")]
    assert found(site, "X", runbook_url="https://other.example.com/db/diskfull/") == []


def test_an_anchor_selects_the_section_or_warns(site):
    assert find(site, "X", runbook_url="db/DiskFull.md#fix")["reading"]["text"] == "## Fix\n\nGrow.\n"
    result = find(site, "X", runbook_url="db/DiskFull.md#gone")
    assert result["reading"]["text"].startswith("# Disk") and "'gone'" in result["warnings"][0]
    assert result["matches"][0]["section"] is None


def test_labels_choose_the_rule_and_fill_its_link(site):
    page_rule = linked("Down", "runbooks/{{ $labels.job | toLower }}.md", severity="page") | {
        "expr": "up < 1",
        "for": "5m",
    }
    site.write({"../rules/r.yaml": rules(linked("Down", "runbooks/db/README.md", severity="ticket"), page_rule)})
    result = find(site, "Down", labels={"severity": "page", "job": "WEB"})
    assert (result["reading"]["title"], result["rule"]["expression"], result["warnings"]) == ("Web", "up < 1", [])
    assert [title for title, _ in found(site, "Down", labels={"job": "web"})] == ["DB", "Web"]
    refusal = find(site, "Down", labels={"severity": "page"})
    assert (refusal["error"], refusal["rule"]["pending_for"]) == ("no_runbook_for_alert", "5m")
    assert find(site, "Down", labels="{")["error"] == "invalid_arguments"


@pytest.mark.parametrize("pattern", ["rules", "rules/*/*.yml", "rules/**/*.y*ml", "rules/k8s/m.yml"])
def test_manifests_with_several_documents_and_templates_beside_them(site, pattern):
    group = {"name": "g", "labels": {"runbook": "web.md"}, "rules": [{"record": "r"}, {"alert": "Down", "expr": 1}]}
    documents = [{"kind": "ConfigMap"}, None, {"kind": "PrometheusRule", "spec": {"groups": [group]}}]
    site.write(
        {"../rules/k8s/m.yml": "\ufeff" + yaml.safe_dump_all(documents), "../rules/helm.yaml": "a: {{ .Values.x }}"}
    )
    site.configure(alert_rules=[pattern])
    assert found(site, "Down") == [("Web", "alert_rule")]
    assert ("rules/helm.yaml:1" in site.cli("alert", "Down").stderr) == (pattern in ("rules", "rules/**/*.y*ml"))


@pytest.mark.parametrize(
    "content, error",
    [
        (page("A", alerts="DiskFull", status="retired"), "runbook_retired"),
        ("---\nalerts: DiskFull\n---\n", "runbook_invalid"),
    ],
)
def test_a_match_that_is_not_served_does_not_fall_back(site, content, error):
    assert find(site.write({"a.md": content}), "DiskFull")["error"] == error

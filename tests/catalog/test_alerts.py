import pytest
import yaml
from support import ask, linked, page, rules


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
    assert found(site, "DiskFull") == [("A", "alerts"), ("B", "alerts"), ("Web", "alert_rule")]
    assert find(site, "DiskFull")["reading"] is None
    assert found(site, "DiskFull", runbook_url="db/README.md") == [("DB", "runbook_url")]
    assert (
        "runbook_url leads to no runbook" in find(site, "DiskFull", runbook_url="https://example.com/x")["warnings"][0]
    )


@pytest.mark.parametrize("alert", ["DiskFul", "DiskFullSoon", "README", "%"])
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


@pytest.mark.parametrize("status, titles", [("active", ["Other", "Web"]), ("retired", ["Web"])])
def test_a_page_that_lists_an_alert_does_not_hide_the_rules_runbook(site, status, titles):
    site.write(
        {"../rules/r.yaml": rules(linked("Down", "web.md")), "o.md": page("Other", alerts="Down", status=status)}
    )
    assert [title for title, _ in found(site, "Down")] == titles
    assert "The alert links to web, but o lists it" in find(site, "Down")["warnings"][0]
    assert [finding["rule"] for finding in site.findings()] == ["alert-conflict"]


@pytest.mark.parametrize("alert", ["Disk Full", "disk-full", "DISK_FULL", "`DiskFull`", "Alert: DiskFull"])
def test_case_and_separators_do_not_matter(site, alert):
    assert found(site, alert) == [("Disk", "file_name")]


def test_an_exact_spelling_wins(site):
    site.write({"disk-full.md": page("Dashed"), "a.md": page("Listing", alerts="disk_full")})
    assert found(site, "DiskFull") == [("Disk", "file_name")]
    assert found(site, "disk-full") == [("Dashed", "file_name")]
    assert found(site, "Disk Full") == [("Listing", "alerts")]


def test_a_separator_between_digits_counts(site):
    assert found(site.write({"p99-high.md": page("P")}), "P9.9High") == []


@pytest.mark.parametrize(
    "heading",
    [
        "## ApiTooSlow",
        "## API too slow ##",
        '##### Alert Name: "ApiTooSlow"',
        "## Alert `ApiTooSlow`",
        "## **Alert:** api_too_slow",
        "## 3. [ApiTooSlow](https://example.com/a)",
        "## 🚨 ApiTooSlow",
        "## api\\_too\\_slow",
        "ApiTooSlow\n---",
        "## ApiTooSlow {#slow}",
        '<h2 id="slow">ApiTooSlow</h2>',
    ],
)
def test_a_heading_names_its_section(site, heading):
    site.write({"all.md": page("All", f"## Other\n\nNo.\n\n{heading}\n\nScale it.\n\n## Last\n\nNo.")})
    result = find(site, "ApiTooSlow")
    assert result["matches"][0]["matched_by"] == "heading"
    assert result["reading"]["text"] == f"{heading}\n\nScale it.\n\n"


@pytest.mark.parametrize(
    "text", ["## ApiTooSlowForLong", "## Group Name: ApiTooSlow", "## Not ApiTooSlow", "```sh\n# ApiTooSlow\n```"]
)
def test_what_only_looks_like_its_heading_does_not(site, text):
    assert found(site.write({"all.md": page("All", text)}), "ApiTooSlow") == []


def test_a_miss_suggests_without_opening(site):
    refusal = find(site, "DiskFul")
    assert refusal["suggestions"] == ["db/DiskFull"]
    assert refusal["unmatched"] == ["DiskFul"]
    assert "Grow" not in str(refusal)


@pytest.mark.parametrize(
    "alert", ["PayDown", "PayDwn", "PayLate", "pay-rule", "[FIRING:1] pay-rule (x)", "[FIRING:1] paid (Watchdog)"]
)
def test_a_hidden_service_answers_like_a_missing_one(site, alert):
    site.write({"../rules/r.yaml": rules(linked("pay-rule", "runbooks/pay.md"))})
    missing = ask(site.view("web", "db"), "find_runbook_for_alert", alert=alert)
    site.write({"pay.md": page("Pay", "## PayLate\n\nWait.", alerts=["PayDown", "paid"]), "pay/Watchdog.md": "W"})
    assert ask(site.view("web", "db"), "find_runbook_for_alert", alert=alert) == missing
    assert find(site, alert) != missing


@pytest.mark.parametrize(
    "link",
    [
        'runbooks/{{ index $labels "svc" | lower }}.md',
        "runbooks/{{ toLower $labels.svc }}.md",
        'runbooks/{{- toLower (index .Labels "svc") -}}.md',
    ],
)
def test_label_templates(site, link):
    site.write({"../rules/r.yaml": rules(linked("Down", link))})
    assert found(site, "Down", labels={"svc": "Web"}) == [("Web", "alert_rule")]
    assert "pass `labels`" in find(site, "Down")["message"]


def test_a_shared_name_never_leads_to_the_runbook_of_a_rule_with_other_labels(site):
    site.write(
        {"../rules/r.yaml": rules(linked("Burn", "web.md", slo="web"), linked("Burn", "db/README.md", slo="db"))}
    )
    assert found(site, "Burn", labels={"slo": "db"}) == [("DB", "alert_rule")]
    assert found(site, "[FIRING:1] Burn (db page)") == [("DB", "alert_rule")]
    assert found(site, "Burn", labels={"slo": "mail"}) == []


def test_a_page_of_other_alerts_sections_is_not_this_alerts_runbook(site):
    site.write({"all.md": page("All", "## Here\n\nA."), "../rules/r.yaml": rules(linked("Gone", "all.md#gone"))})
    assert "a section that all does not have" in find(site, "Gone")["message"]


def test_only_an_alert_that_finds_its_steps_counts_as_covered(site):
    links = {"A": "web.md#a", "B": "web.md#section-2", "C": "{{ $labels.x }}.md", "D": "db/DiskFull.md#fix"}
    site.write({"../rules/r.yaml": rules(*(linked(name, link) for name, link in links.items()))})
    assert "Alerts with a runbook: 1 of 4." in site.cli("check").stdout


def test_no_warning_is_said_twice_or_contradicts_another(site):
    site.commit({"long.md": page("Long", "Some words.\n\n" * 2000, status="draft")})
    result = find(site, "X", runbook_url="long.md#gone")
    warnings = result["warnings"] + result["reading"]["warnings"]
    assert len(warnings) == len(set(warnings))
    assert "next_cursor" in " ".join(warnings)
    assert "all of it" not in " ".join(warnings)


def test_an_anchor_that_is_spelt_as_the_alerts_name_selects_its_heading(site):
    site.write({"all.md": page("All", "## Latency(ms)\n\nLook.\n\n## Other\n\nNo.")})
    assert find(site, "Latency(ms)", runbook_url="all.md#Latency(ms)")["matches"][0]["section"] == "latencyms"


def test_a_template_in_the_query_string_does_not_matter(site):
    link = "https://docs.example.com/runbooks/web/?pod={{ $labels.pod }}"
    site.write({"../rules/r.yaml": rules(linked("Down", link))})
    assert found(site, "Down") == [("Web", "alert_rule")]


def test_a_file_in_a_format_that_is_not_read_is_not_denied(site):
    assert find(site.write({"fan-stopped.rst": "Fan\n==="}), "[FIRING:1] FanStopped")["error"] == "runbook_invalid"


def test_a_linked_section_may_be_in_an_include(site):
    site.write({"all.md": page("All", '--8<-- "parts/a.md"'), "parts/a.md": "## Slow\n\nScale it."})
    assert found(site, "Slow", runbook_url="all.md#slow") == [("All", "runbook_url")]


@pytest.mark.parametrize("lines", [1, 3000])
def test_a_section_comes_with_the_opening_of_its_page(site, lines):
    steps = "Scale it up.\n\n" * lines
    site.write({"all.md": page("All", f"Never restart the primary.\n\n## Other\n\nNo.\n\n## ApiTooSlow\n\n{steps}")})
    assert "Never restart the primary." in find(site, "Triggered: ApiTooSlow")["reading"]["preamble"]
    printed = site.cli("alert", "ApiTooSlow").stdout
    assert "Never restart the primary." in printed
    assert printed.count("Scale it up.") == lines

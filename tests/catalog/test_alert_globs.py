"""Globs in `alerts`, as lookups, `check` and `diff` follow them."""

import json

import pytest
from support import linked, page, rules


@pytest.fixture
def site(repo):
    repo.configure(alert_rules=["r.yaml"])
    names = ["ReplicaLagHigh", "ReplicaLagCritical", "ReplicaGone"]
    return repo.write(
        {
            "lag.md": page("Lag", alerts=["ReplicaLag*", "Consumer lag on *", "api_*", "Http[45]xx"]),
            "../r.yaml": rules(*({"alert": name} for name in names)),
        }
    )


def found(site, text):
    matches = site.ask("find_runbook_for_alert", alert=text).get("matches", [])
    return [(match["title"], match["certain"]) for match in matches]


@pytest.mark.parametrize(
    "text, is_certain",
    [
        ("ReplicaLagHigh", True),
        ("ReplicaLag", True),
        ("replica_lag_unheard_of", True),
        ("Consumer lag on orders", True),
        ("ApiDown", True),
        ("Http5xx", True),
        ("[FIRING:2] ReplicaLagNew (prod)", True),
        ("[FIRING:1] Consumer lag on orders (prod)", True),
        ("db-1 has ReplicaLagNew again", False),
        ("Triggered: Consumer lag on orders", False),
    ],
)
def test_a_glob_covers_an_alert_in_any_spelling_and_wording(site, text, is_certain):
    assert found(site, text) == [("Lag", is_certain)]


@pytest.mark.parametrize("text", ["ReplicaGone", "OldReplicaLag", "ApiaryDown", "Http3xx", "the replica lags"])
def test_and_no_other(site, text):
    assert found(site, text) == []


@pytest.mark.parametrize(
    "files",
    [
        {"a.md": page("Exact", alerts="ReplicaLagHigh")},
        {"replica-lag-high.md": page("Exact")},
        {"a.md": page("Exact", "## ReplicaLagHigh\n\nAct.")},
        {"a.md": page("Exact"), "../r.yaml": rules(linked("ReplicaLagHigh", "a.md"))},
        {"a.md": page("Exact", alerts="ReplicaLagH*")},
    ],
)
def test_an_exact_name_or_a_longer_glob_wins(site, files):
    site.write(files)
    assert found(site, "ReplicaLagHigh") == [("Exact", True)]
    assert found(site, "Triggered: ReplicaLagHigh") == [("Exact", False)]
    assert "alert-conflict" not in [finding["rule"] for finding in site.findings()]


def test_a_glob_for_everything_makes_no_alert_of_a_sentence(site):
    site.write({"rest.md": page("Rest", alerts="*")})
    assert found(site, "FanStopped") == [("Rest", True)]
    assert found(site, "please look at GitHub") == []


def test_check_follows_globs(site):
    site.write({"lag.md": page("Lag", alerts=["ReplicaLag*", "Nothing*"])})
    assert sorted(finding["message"].partition(".")[0] for finding in site.findings()) == [
        "No alert rule matches 'Nothing*'",
        "The alert ReplicaGone has no runbook here",
    ]
    assert "Alerts with a runbook: 2 of 3." in site.cli("check").stdout


def test_diff_lists_the_alerts_that_a_glob_gains_or_loses(site):
    site.commit({"lag.md": page("Lag", alerts="ReplicaLag*")})
    site.write({"lag.md": page("Lag", alerts=["ReplicaLagH*", "ReplicaG*"])})
    changes = json.loads(site.cli("diff", "--base", "main", "--format", "json").stdout)["alerts"]
    assert [(change["alert"], change["from"], change["to"]) for change in changes] == [
        ("ReplicaGone", [], ["lag"]),
        ("ReplicaLagCritical", ["lag"], []),
    ]

"""A hidden service cannot be told from a missing one."""

import asyncio
import json
import re

import pytest
from support import Folder, ask, linked, long_page, page, rules, tokens

from runbook_gateway.settings import AccessRule
from runbook_gateway.tools.access import grants

ACCESS = [
    {"services": ["web", "old*"], "groups": "*", "record_incidents": True},
    {"services": "pay*", "groups": "money", "record_incidents": True},
]
SECRET = page(
    "Zanzibar",
    "## Fix\n\nZanzibar steps.",
    alerts=["PayDown", "Shared"],
    aliases="web/former",
    owner="zanzibar",
    revision="z1",
)


def build(root, with_hidden, monkeypatch):
    """Two repositories that differ only by a later commit, which adds the hidden service."""
    for role in ("AUTHOR", "COMMITTER"):
        monkeypatch.setenv(f"GIT_{role}_DATE", "2026-01-01T00:00:00Z")
    repo = Folder(root).init()
    repo.configure(auth=tokens(insider=["money"], outsider=[]), access=ACCESS, alert_rules="r.yaml", incidents={})
    secret_rule = linked("PayRule", "runbooks/payments.md") | {"expr": "zanzibar > 1"}
    repo.commit(
        {"web.md": page("Web", revision="w1"), "../r.yaml": rules(secret_rule, secret_rule | {"alert": "Shared"})}
    )
    web = page(
        "Web", "See [that](payments.md#fix) steps.", alerts="Shared", status="deprecated", replaced_by="payments"
    )
    repo.commit({"web.md": web, "old.md": page("Old", status="retired", replaced_by="payments")})
    if with_hidden:
        repo.commit({"payments.md": SECRET, "payments/zanzibar.md": ""})
    return repo


def test_no_route_tells_a_hidden_service_from_a_missing_one(tmp_path, serve, monkeypatch):
    full, bare = build(tmp_path / "full", True, monkeypatch), build(tmp_path / "bare", False, monkeypatch)
    hiding, lacking, citation = serve(full), serve(bare), full.read("payments")["citation"]
    incident = hiding.call("create_incident", "insider", service="payments", title="Zanzibar")
    incident = {"incident_id": incident["incident_id"]}
    step = incident | {"citation": citation, "step": "Zanzibar steps."}
    remediation = {"remediation_id": hiding.call("propose_remediation", "insider", **step)["remediation_id"]}
    services = [{"service": name} for name in ("payments", "paymnts", "web", "old")]
    tools = {
        "read_runbook": [
            *services,
            {"service": "web", "runbook": "former"},
            {"service": "payments", "runbook": "zanzibar"},
        ],
        "search_runbooks": [{"query": query} for query in ("steps", "zanzibar steps", "zanzibr")]
        + [{"query": "steps", "service": "payments"}],
        "find_runbook_for_alert": [{"alert": name} for name in ("PayDown", "PayRule", "Shared", "payments")]
        + [{"alert": "X", "runbook_url": "runbooks/payments.md"}],
        "list_runbooks": [{}, {"owner": "zanzibar"}, *services],
        "runbook_history": services,
        "diff_runbook": [{"service": "payments", "from_revision": "z1"}, {"service": "web", "from_revision": "w1"}],
        "verify_citation": [{"citation": citation}, {"citation": citation.replace("payments", "web")}],
        "create_incident": [{"service": "payments", "title": "T"}],
        "get_incident": [incident],
        "propose_remediation": [step],
        "confirm_remediation": [incident | remediation],
        "resolve_incident": [incident | {"summary": "S"}],
    }
    prompts = {
        "triage_alert": {"alert": "PayRule"},
        "review_runbook_change": {"service": "payments"},
        "draft_postmortem": incident,
    }
    uris = {
        "runbook": "runbook://payments",
        "named-runbook": "runbook://web/former",
        "incident-timeline": f"incident://{incident['incident_id']}/timeline",
    }
    # Whatever is added to the server needs a case here.
    for method, key, cases in [
        ("tools/list", "tools", tools),
        ("prompts/list", "prompts", prompts),
        ("resources/templates/list", "resourceTemplates", uris),
    ]:
        assert [item["name"] for item in hiding.post(method, token="outsider").json()["result"][key]] == list(cases)

    reference = {"type": "ref/prompt", "name": "triage_alert"}
    routes = {
        name: [("tools/call", {"name": name, "arguments": given}) for given in cases] for name, cases in tools.items()
    }
    routes |= {name: [("prompts/get", {"name": name, "arguments": given})] for name, given in prompts.items()}
    routes |= {name: [("resources/read", {"uri": uri})] for name, uri in uris.items()}
    routes |= {method: [(method, {})] for method in ("tools/list", "resources/list")}
    for name in ("service", "section", "revision", "alert"):
        asked = {
            "ref": reference,
            "argument": {"name": name, "value": ""},
            "context": {"arguments": {"service": "payments"}},
        }
        routes[f"completing {name}"] = [("completion/complete", asked)]
    for route, requests in routes.items():
        # The insider asks first, so that a cache which ignored the caller would show.
        seen = [
            [server.post(*request, caller).text for request in requests]
            for server, caller in ((hiding, "insider"), (hiding, "outsider"), (lacking, "outsider"))
        ]
        assert seen[0] != seen[1] == seen[2], route
        assert not re.search("zanzibar|payments(?!.md#fix)", "".join(seen[1]), re.IGNORECASE), route
    assert "payments" not in hiding.http.get("/metrics").text + hiding.http.get("/healthz").text


@pytest.mark.anyio
async def test_a_change_to_a_hidden_service_notifies_only_those_who_see_it(tmp_path, serve, monkeypatch):
    repo = build(tmp_path / "full", True, monkeypatch)
    server = serve(repo)
    wanted = {
        "tools_list_changed": True,
        "resources_list_changed": True,
        "resource_subscriptions": ["runbook://payments", "runbook://web"],
    }
    async with (
        asyncio.timeout(30),
        server.client("insider") as insider,
        server.client("outsider") as outsider,
        insider.listen(**wanted) as inside,
        outsider.listen(**wanted) as outside,
    ):
        repo.write({"payroll.md": page("New"), "payments.md": SECRET + "More."})
        while getattr(await anext(inside), "uri", None) != "runbook://payments":
            pass
        with (repo.runbooks / "web.md").open("a") as file:
            file.write("More.")
        assert getattr(await anext(outside), "uri", None) == "runbook://web"


def test_revisions_from_a_hidden_time_stay_hidden(repo):
    repo.commit({"payments/a.md": long_page("A", revision="v1") + "Zanzibar.\n", "web/b.md": long_page("B")})
    secret, open_once = repo.read("payments"), repo.read("web")
    repo.commit({"payments/a.md": None, "web/a.md": long_page("A", aliases="payments/a")}, "Move from payments")
    moved_away = repo.commit({"web/b.md": None, "payments/b.md": long_page("B")})
    view = repo.view("web")
    history = ask(view, "runbook_history", service="web", runbook="a")
    assert len(history["revisions"]) == 1 and "payments" not in json.dumps(history)
    digest = secret["citation"][-12:]
    for name in ("v1", digest, secret["provenance"]["commit"]):
        assert ask(view, "read_runbook", service="web", runbook="a", revision=name)["error"] == "unknown_revision"
        assert "Zanzibar" in repo.read("web", "a", revision=name)["text"]
    for citation in (secret["citation"], f"web/a@{digest}"):
        assert ask(view, "verify_citation", citation=citation)["error"] == "unknown_revision"
    checked = ask(view, "verify_citation", citation=open_once["citation"])
    assert (checked["status"], checked["commit"]) == ("withdrawn", moved_away) and "payments" not in json.dumps(checked)


def test_a_past_in_another_source_stays_hidden(repo):
    repo.configure(sources=[{"path": "runbooks"}, {"name": "s", "path": "secret", "prefix": "secret-"}])
    first = repo.commit({"../secret/db.md": long_page("A") + "Zanzibar.\n", "../secret/x.md": page("X")})
    repo.commit({"../secret/db.md": None, "db.md": long_page("A")})
    assert "Zanzibar" in repo.read("db", revision=first)["text"]
    assert ask(repo.view("db"), "read_runbook", service="db", revision=first)["error"] == "unknown_revision"


def test_during_an_outage_hidden_and_missing_still_look_alike(folder):
    folder.configure(sources=[{"path": "runbooks"}, {"name": "zanzibar", "git": "file:///nowhere"}])
    view = folder.write({"web.md": page("Web"), "payments.md": SECRET}).view("web")
    hidden, missing = (ask(view, "read_runbook", service=name) for name in ("payments", "other"))
    assert hidden == missing and hidden["error"] == "source_unavailable" and "zanzibar" not in hidden["message"]


def test_rules_grant_only_what_they_name():
    access = (
        AccessRule(services=["A B", "b-*"], groups=["x", "y"]),
        AccessRule(services="c", groups="y", record_incidents=True),
        AccessRule(services="*", groups="admin"),
        AccessRule(services="open", groups="*"),
    )
    assert grants(None, frozenset()) == (None, None)
    assert grants((), frozenset("x")) == (frozenset(), frozenset())
    assert grants(access, frozenset(["*", "X"])) == ({"open"}, set())
    assert grants(access, frozenset("y")) == ({"a-b", "b-*", "c", "open"}, {"c"})
    assert grants(access, frozenset(["admin"])) == (None, set())


def test_a_diff_names_only_visible_aliases_and_replacements(repo):
    repo.configure(sources=[{"path": "runbooks", "prefix": "p-"}])
    first = repo.commit({"web.md": page("Web", replaced_by="www")})
    repo.commit({"web.md": page("Web", aliases=["payments/x", "www/x"], replaced_by="payments")})
    result = ask(repo.view("p-w*"), "diff_runbook", service="p-web", from_revision=first)
    assert result["metadata"] == {
        "replaced_by": {"from": "www", "to": None},
        "aliases": {"from": None, "to": ["www/x"]},
    }
    assert "aliases" not in ask(repo.view("p-web"), "diff_runbook", service="p-web", from_revision=first)["metadata"]


@pytest.mark.parametrize(
    "earlier, is_visible", [("docs/db/a.md", True), ("docs/payments/a.md", False), ("docs/xdb/a.md", False)]
)
def test_a_past_outside_every_source_is_visible_only_if_the_folder_just_moved(repo, earlier, is_visible):
    first = repo.commit({f"../{earlier}": long_page("A") + "Earlier.\n"})
    repo.commit({f"../{earlier}": None, "db/a.md": long_page("A")}, "Move")
    view = repo.view("db")
    assert ("text" in ask(view, "read_runbook", service="db", revision=first)) == is_visible
    assert ask(view, "runbook_history", service="db")["revisions"][0]["message"] == ("Move" if is_visible else None)

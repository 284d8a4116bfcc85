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
    "## Fix\n\nZanzibar steps.\n\n```sh\nzanzibar restart <pod>\n```\n\n## PayHeading\n\n[Script](payments/run.sh)",
    alerts=["PayDown", "Shared"],
    aliases="web/former",
    owner="zanzibar",
    revision="z1",
)
WEB_BODY = 'See [that](payments.md#fix) steps, and [this](payments/run.sh).\n\n--8<-- "runbooks/payments/run.sh"'
SCRIPT = "runbooks/payments/run.sh"
NOTIFICATIONS = [
    "[FIRING:1] PayDown (prod critical)",
    "[FIRING:1] (PayRule critical)",
    json.dumps({"alerts": [{"status": "firing", "labels": {"alertname": name}} for name in ("Shared", "PayDown")]}),
]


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
    web = page("Web", WEB_BODY, alerts="Shared", status="deprecated", replaced_by="payments")
    repo.commit({"web.md": web, "old.md": page("Old", status="retired", replaced_by="payments")})
    if with_hidden:
        repo.commit({"payments.md": SECRET, "payments/zanzibar.md": "", "payments/run.sh": "zanzibar --now\n"})
    return repo


def tool_cases(full, hiding):
    """For each tool, requests that touch the hidden service."""
    citation = full.read("payments")["citation"]
    web = full.read("web")["citation"]
    opened = hiding.call("create_incident", "insider", service="payments", title="Zanzibar")
    incident = {"incident_id": opened["incident_id"]}
    step = incident | {"citation": citation, "step": "Zanzibar steps."}
    remediation = {"remediation_id": hiding.call("propose_remediation", "insider", **step)["remediation_id"]}
    services = [{"service": name} for name in ("payments", "paymnts", "web", "old")]
    alerts = ["PayDown", "pay-down", "PayDwon", "PayRule", "PayHeading", "Shared", "payments", *NOTIFICATIONS]
    return {
        "read_runbook": [
            *services,
            {"service": "web", "runbook": "former"},
            {"service": "payments", "runbook": "zanzibar"},
            {"service": "web", "file": SCRIPT},
            {"service": "payments", "file": SCRIPT},
        ],
        "search_runbooks": [
            *({"query": query} for query in ("steps", "zanzibar steps", "zanzibr")),
            {"query": "steps", "service": "payments"},
            {"query": "steps", "also": ["zanzibar restart", "pay heading"]},
        ],
        "find_runbook_for_alert": [
            *({"alert": alert} for alert in alerts),
            {"alert": "X", "runbook_url": "runbooks/payments.md"},
        ],
        "list_runbooks": [{}, {"owner": "zanzibar"}, *services],
        "runbook_history": services,
        "diff_runbook": [{"service": "payments", "from_revision": "z1"}, {"service": "web", "from_revision": "w1"}],
        "verify_citation": [
            {"citation": citation},
            {"citation": citation.replace("payments", "web")},
            {"citation": citation, "command": "zanzibar restart web-1"},
            {"citation": web, "command": "zanzibar --now"},
            {"citation": web, "command": "zanzibar --later", "quote": "zanzibar"},
            {"citation": full.read("web", file=SCRIPT)["citation"]},
        ],
        "create_incident": [{"service": "payments", "title": "T"}],
        "get_incident": [incident],
        "propose_remediation": [step],
        "confirm_remediation": [incident | remediation],
        "resolve_incident": [incident | {"summary": "S"}],
    }


def requests_by_route(tools, prompts, uris):
    routes = {"tools/list": [("tools/list", {})], "resources/list": [("resources/list", {})]}
    for name, cases in tools.items():
        routes[name] = [("tools/call", {"name": name, "arguments": given}) for given in cases]
    for name, cases in prompts.items():
        routes[name] = [("prompts/get", {"name": name, "arguments": given}) for given in cases]
    for name, cases in uris.items():
        routes[name] = [("resources/read", {"uri": uri}) for uri in cases]
    for name in ("service", "section", "revision", "alert"):
        asked = {
            "ref": {"type": "ref/prompt", "name": "triage_alert"},
            "argument": {"name": name, "value": ""},
            "context": {"arguments": {"service": "payments"}},
        }
        routes[f"completing {name}"] = [("completion/complete", asked)]
    return routes


def without_echoes(replies):
    """Leaves out what the caller typed, and what the visible page itself says."""
    text = re.sub(r'(missing_words|unmatched)\\?":\[.*?\]', "", "".join(replies))
    return text.replace("payments.md#fix", "").replace("payments/run.sh", "")


def test_no_route_tells_a_hidden_service_from_a_missing_one(tmp_path, serve, monkeypatch):
    full = build(tmp_path / "full", with_hidden=True, monkeypatch=monkeypatch)
    hiding = serve(full)
    lacking = serve(build(tmp_path / "bare", with_hidden=False, monkeypatch=monkeypatch))
    tools = tool_cases(full, hiding)
    [incident] = tools["get_incident"]
    prompts = {
        "triage_alert": [{"alert": alert} for alert in ("PayRule", *NOTIFICATIONS)],
        "review_runbook_change": [{"service": "payments"}],
        "draft_postmortem": [incident],
    }
    uris = {
        "runbook": ["runbook://payments", "runbook://web"],
        "named-runbook": ["runbook://web/former"],
        "incident-timeline": [f"incident://{incident['incident_id']}/timeline"],
    }

    def listed(method, key):
        return [item["name"] for item in hiding.post(method, token="outsider").json()["result"][key]]

    # Whatever is added to the server needs a case here.
    assert listed("tools/list", "tools") == list(tools)
    assert listed("prompts/list", "prompts") == list(prompts)
    assert listed("resources/templates/list", "resourceTemplates") == list(uris)

    for route, requests in requests_by_route(tools, prompts, uris).items():
        # The insider asks first, so that a cache which ignored the caller would show.
        when_allowed = [hiding.post(*request, "insider").text for request in requests]
        when_hidden = [hiding.post(*request, "outsider").text for request in requests]
        when_missing = [lacking.post(*request, "outsider").text for request in requests]
        assert when_hidden == when_missing, route
        assert when_hidden != when_allowed, f"no case of {route} touches the hidden service"
        assert "zanzibar" not in without_echoes(when_hidden).lower(), route
        assert "payments" not in without_echoes(when_hidden), route
    assert "payments" not in hiding.http.get("/metrics").text
    assert "payments" not in hiding.http.get("/healthz").text

    # The cache was at work: it has the insider's reply, and still keeps it from the outsider.
    assert hiding.call("read_runbook", "insider", service="payments")["title"] == "Zanzibar"
    assert hiding.call("read_runbook", "outsider", service="payments")["error"] == "unknown_service"
    hiding.stop()
    assert [line.get("cached") for line in hiding.logged()[-2:]] == [True, None]


@pytest.mark.parametrize("cites_the_file", [True, False])
def test_an_incident_with_a_step_from_a_hidden_services_file_is_hidden(tmp_path, serve, monkeypatch, cites_the_file):
    repo = build(tmp_path / "full", with_hidden=True, monkeypatch=monkeypatch)
    server = serve(repo)
    incident = {"incident_id": server.call("create_incident", "insider", service="web", title="T")["incident_id"]}
    server.call("propose_remediation", "insider", **incident, citation=repo.read("web")["citation"], step="See")
    assert server.call("get_incident", "outsider", **incident)["status"] == "INVESTIGATING"
    citation = repo.read("web", file=SCRIPT if cites_the_file else None)["citation"]
    server.call("propose_remediation", "insider", **incident, citation=citation, step="zanzibar --now")
    assert server.call("get_incident", "insider", **incident)["timeline"][-1]["step"] == "zanzibar --now"
    assert server.call("get_incident", "outsider", **incident)["error"] == "unknown_incident"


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
        # The visible page includes the script, but not for the outsider.
        repo.write({"payroll.md": page("New"), "payments.md": SECRET + "More.", "payments/run.sh": "other\n"})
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
    assert len(history["revisions"]) == 1
    assert "payments" not in json.dumps(history)
    digest = secret["citation"][-12:]
    for name in ("v1", digest, secret["provenance"]["commit"]):
        assert ask(view, "read_runbook", service="web", runbook="a", revision=name)["error"] == "unknown_revision"
        assert "Zanzibar" in repo.read("web", "a", revision=name)["text"]
    for citation in (secret["citation"], f"web/a@{digest}"):
        assert ask(view, "verify_citation", citation=citation)["error"] == "unknown_revision"
    checked = ask(view, "verify_citation", citation=open_once["citation"])
    assert (checked["status"], checked["commit"]) == ("withdrawn", moved_away)
    assert "payments" not in json.dumps(checked)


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
    assert hidden == missing
    assert hidden["error"] == "source_unavailable"
    assert "zanzibar" not in hidden["message"]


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

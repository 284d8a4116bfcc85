"""The incident record. One suite runs on every store."""

import json
import random
import shutil
import sqlite3
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from types import SimpleNamespace

import pytest
from markdown_it import MarkdownIt
from mcp import types
from mcp.server.request_state import AESGCMRequestStateCodec
from mcp.shared.exceptions import MCPError
from services import postgres
from support import FORGE_TOKEN, PROJECT, both_eras, free_port, modern, page, refused, tokens, until, use

from runbook_gateway.dates import Period
from runbook_gateway.errors import Refusal
from runbook_gateway.incidents import journal, retries
from runbook_gateway.incidents.export import as_markdown, confirmation_question
from runbook_gateway.incidents.record import IncidentRecorder
from runbook_gateway.incidents.stores import open_store
from runbook_gateway.incidents.stores.base import Row
from runbook_gateway.incidents.tools import TOOLS
from runbook_gateway.tools.access import Caller

STORED = PROJECT / "tests/stored"
STEP = "Restart the pool."
# One request at a time, so that a conditional write is atomic, as it is in DynamoDB.
MOTO = """
import sys
from moto.server import DomainDispatcherApplication, create_backend_app
from werkzeug.serving import run_simple
run_simple("127.0.0.1", int(sys.argv[1]), DomainDispatcherApplication(create_backend_app), threaded=False)
"""
OPERATOR = Caller("token:ops", "ops")
FORMS = {"elicitation": {"form": {}}}
YES = {"confirm": {"action": "accept", "content": {"confirm": True}}}


@pytest.fixture(
    params=[
        "sqlite",
        *(pytest.param(name, marks=[pytest.mark.integration, pytest.mark.extras]) for name in ("postgres", "dynamodb")),
    ]
)
def store_url(request, tmp_path, spawn, monkeypatch):
    if request.param == "sqlite":
        yield f"sqlite:///{tmp_path}/incidents.db"
    elif request.param == "postgres":
        with postgres() as server:
            yield server.url
    else:
        import boto3

        port = free_port()
        spawn(port, sys.executable, "-c", MOTO, port)
        variables = {
            "ENDPOINT_URL": f"http://127.0.0.1:{port}",
            "REGION": "eu-west-1",
            "ACCESS_KEY_ID": "x",
            "SECRET_ACCESS_KEY": "x",
        }
        for name, value in variables.items():
            monkeypatch.setenv("AWS_" + name, value)
        boto3.client("dynamodb", region_name="eu-west-1").create_table(
            TableName="incidents",
            KeySchema=[{"AttributeName": "PK", "KeyType": "HASH"}, {"AttributeName": "SK", "KeyType": "RANGE"}],
            AttributeDefinitions=[{"AttributeName": name, "AttributeType": "S"} for name in ("PK", "SK")],
            BillingMode="PAY_PER_REQUEST",
        )
        yield "dynamodb://incidents"


@pytest.fixture
def site(repo):
    repo.configure(incidents={})
    repo.commit({"db.md": page("DB", f"## Fix\n\n{STEP}\n\n## Other\n\nWait.", aliases="pg"), "web.md": page("Web")})
    repo.citation = repo.read("db", section="fix")["citation"]
    return repo


class Desk:
    """The record's tools, called directly."""

    def __init__(self, site, url="sqlite:///:memory:", retention=None):
        self.site, self.store = site, open_store(url)
        self.record, self.view = IncidentRecorder(self.store, retention), site.view()
        self.id = None
        self.id = self("create_incident", service="db", title="Down")["incident_id"]

    def __call__(self, tool, caller=OPERATOR, view=None, fingerprint=None, **given):
        given |= {} if tool == "create_incident" else {"incident_id": given.get("incident_id", self.id)}
        try:
            arguments = TOOLS[tool].arguments.parse(given)
            return getattr(self.record, tool)(view or self.view, caller, arguments, fingerprint)
        except Refusal as refusal:
            return refused(refusal)

    def propose(self, **given):
        return self("propose_remediation", **{"citation": self.site.citation, "step": STEP} | given)

    def kinds(self):
        return [event["type"].partition("_")[2] for event in self("get_incident")["timeline"]]


def test_the_lifecycle(site, store_url):
    desk = Desk(site, store_url)
    assert desk("get_incident")["status"] == "OPEN"
    first, second = desk.propose(), desk.propose(step="Restart\nthe pool")
    assert (first["status"], first["confirmed"], first["citation"]) == ("INVESTIGATING", False, site.citation)
    for proposal in (first, first, second):
        confirmed = desk("confirm_remediation", remediation_id=proposal["remediation_id"])
        assert (confirmed["status"], confirmed["confirmed"], confirmed["message"]) == (
            "MITIGATED",
            True,
            "Confirmed by ops.",
        )
    third = desk.propose()
    assert third["status"] == "INVESTIGATING"
    assert desk("resolve_incident", summary="Fixed \0 é")["status"] == "RESOLVED"
    late = [
        desk.propose(),
        desk("confirm_remediation", remediation_id=third["remediation_id"]),
        desk("resolve_incident", summary="Again"),
    ]
    assert [answer["error"] for answer in late] == ["invalid_transition"] * 3
    assert desk.kinds() == ["created", "proposed", "proposed", "confirmed", "confirmed", "proposed", "resolved"]
    timeline = desk("get_incident")["timeline"]
    assert timeline[3] == {
        "type": "remediation_confirmed",
        "at": timeline[3]["at"],
        "actor": "ops",
        "remediation_id": first["remediation_id"],
        "citation": site.citation,
        "step": STEP,
    }
    assert timeline[-1]["summary"] == "Fixed \0 é"
    assert [incident.id for incident in desk.record.all()] == [desk.id]


def test_an_append_is_conditional_and_a_long_log_comes_back_whole(store_url):
    store, rows = open_store(store_url), [Row(1, str(n) * 60_000, None) for n in range(15)]
    assert all(store.append("a", position, row) for position, row in enumerate(rows))
    assert not store.append("a", 3, Row(1, "other", None))
    assert store.read("a") == rows
    assert store.read("b") == []


def test_concurrent_writers_lose_nothing(site, store_url):
    desk = Desk(site, store_url)
    with ThreadPoolExecutor(8) as pool:
        ids = {answer["remediation_id"] for answer in pool.map(lambda _: desk.propose(), range(24))}
    assert {event["remediation_id"] for event in desk("get_incident")["timeline"][1:]} == ids
    assert len(ids) == 24


def test_only_a_retention_makes_incidents_expire(site, store_url, monkeypatch):
    kept, expiring = Desk(site, store_url), Desk(site, store_url, Period(days=2))
    expiring.propose()
    [expires] = {row.expires for row in expiring.store.read(expiring.id)}
    assert expires == pytest.approx(time.time() + 2 * 86400, abs=600)
    assert kept.store.read(kept.id)[0].expires is None
    monkeypatch.setattr(journal, "time", type("Later", (), {"time": lambda: expires}))
    assert expiring("get_incident")["error"] == "unknown_incident"
    kept.store.purge(expires)
    assert [incident.id for incident in kept.record.all()] == [kept.id]
    assert store_url.startswith("dynamodb") or kept.store.read(expiring.id) == []


def test_a_newer_format_is_refused_untouched(site, store_url):
    desk = Desk(site, store_url, Period(days=1))
    desk.store.append(desk.id, 1, Row(2, "anything", desk.store.read(desk.id)[0].expires))
    before = desk.store.read(desk.id)
    for answer in (desk("get_incident"), desk.propose()):
        assert answer["error"] == "store_unavailable"
        assert "newer release" in answer["message"]
    desk.store.purge(2**40)
    assert desk.store.read(desk.id) == before


def test_format_1_opens_whole(site):
    with closing(sqlite3.connect(site.root / "incidents.db")) as database:
        database.executescript((STORED / "incidents-format-1.sql").read_text())
    [row] = json.loads(site.cli("incident", "list", "--json").stdout)["incidents"]
    exported = site.cli("incident", "export", row["incident_id"]).stdout
    assert (row["status"], row["title"]) == ("RESOLVED", "Down")
    assert all(part in exported for part in ("Step confirmed by `ops`", STEP, site.citation, "still current", "Fixed."))


def test_incidents_that_the_first_release_recorded_open_whole_and_go_on(site):
    site.commit({"alerts.md": (STORED / "incidents-first-release.md").read_text()})
    with closing(sqlite3.connect(site.root / "incidents.db")) as database:
        database.executescript((STORED / "incidents-first-release.sql").read_text())
    desk = Desk(site, f"sqlite:///{site.root}/incidents.db")
    resolved, investigating, untouched = json.loads((STORED / "incidents-first-release.json").read_text())
    for as_it_was_shown in (resolved, investigating, untouched):
        assert desk("get_incident", incident_id=as_it_was_shown["incident_id"]) == as_it_was_shown
    exported = site.cli("incident", "export", resolved["incident_id"]).stdout
    assert exported.count("still current") == 3
    proposal = investigating["timeline"][-1]["remediation_id"]
    assert desk("confirm_remediation", incident_id=investigating["incident_id"], remediation_id=proposal)["confirmed"]


def test_what_is_refused(site):
    desk = Desk(site)
    assert desk.propose(step="Wait.")["error"] == "step_not_in_runbook"
    assert desk.propose(step="Drop it.")["error"] == "step_not_in_runbook"
    assert desk.propose(citation="db@0123456789ab")["error"] == "unknown_revision"
    assert desk("confirm_remediation", remediation_id="x")["error"] == "unknown_remediation"
    assert desk("get_incident", incident_id="0" * 32)["error"] == "unknown_incident"
    assert desk("get_incident", incident_id="\0")["error"] == "unknown_incident"
    assert desk("create_incident", service="nope", title="T")["error"] == "unknown_service"
    site.commit({"db.md": page("DB", "Changed.")})
    assert "superseded" in desk.propose(view=site.view())["message"]
    site.commit({"db.md": page("DB", status="retired")})
    assert desk.propose(view=site.view())["error"] == "runbook_retired"
    assert desk.kinds() == ["created", "proposed"]


def test_a_command_is_recorded_as_it_will_be_run(site):
    site.commit({"db.md": page("DB", "```sh\nkubectl delete pod <pod> --token $TOKEN\n```")})
    site.citation = site.read("db")["citation"]
    desk = Desk(site)
    desk.propose(step=f"$ kubectl delete pod db-0 --token {FORGE_TOKEN}")
    assert desk("get_incident")["timeline"][-1]["step"] == "kubectl delete pod db-0 --token REDACTED_CREDENTIAL"
    refusal = desk.propose(step="kubectl delete pod db-0 --token t --force")
    assert refusal["error"] == "step_not_in_runbook"
    assert refusal["suggestions"] == ["kubectl delete pod <pod> --token $TOKEN"]


def test_an_incident_opens_under_the_current_name_without_credentials(site):
    desk = Desk(site)
    desk.id = desk("create_incident", service="pg", title=FORGE_TOKEN, alert="Down")["incident_id"]
    assert desk("resolve_incident", summary=FORGE_TOKEN) == {"incident_id": desk.id, "status": "RESOLVED"}
    found = desk("get_incident")
    assert (found["service"], found["alert"], len(desk.id)) == ("db", "Down", 32)
    assert FORGE_TOKEN not in str(found)


def test_a_full_incident_can_still_be_resolved(site, monkeypatch):
    monkeypatch.setattr(journal, "MAX_EVENTS", 2)
    desk = Desk(site)
    assert [desk.propose().get("error") for _ in range(2)] == [None, "invalid_transition"]
    assert desk("resolve_incident", summary="S")["status"] == "RESOLVED"


def test_a_write_whose_acknowledgement_is_lost_is_not_repeated(site, monkeypatch):
    desk = Desk(site)
    append = desk.store.append
    monkeypatch.setattr(desk.store, "append", lambda *row: append(*row) and append(*row))
    assert desk.propose()["status"] == "INVESTIGATING"
    assert desk.kinds() == ["created", "proposed"]


def test_authority(site):
    desk, reader, only_db = Desk(site), Caller("r", "r", None, frozenset(["web"])), site.view("db")
    assert desk("get_incident", reader, only_db)["status"] == "OPEN"
    denied = [
        desk.propose(caller=reader),
        desk("resolve_incident", reader, summary="S"),
        desk("create_incident", reader, service="db", title="T"),
    ]
    assert [answer["error"] for answer in denied] == ["forbidden"] * 3
    assert desk("get_incident", view=site.view("web"))["error"] == "unknown_incident"
    assert desk.propose(view=only_db, citation=site.citation.replace("db", "pg", 1))["citation"] == site.citation
    desk.propose(citation=site.read("web")["citation"], step="Do the steps.")
    assert desk("get_incident", view=only_db)["error"] == "unknown_incident"


@both_eras
@pytest.mark.anyio
async def test_only_a_persons_yes_confirms(site, mode):
    answers = [
        ("decline", None),
        ("cancel", None),
        ("accept", {"confirm": False}),
        ("decline", {"confirm": True}),
        ("accept", {"confirm": True}),
    ]
    questions = []

    async def operator(context, params):
        questions.append(params.message)
        action, content = answers[len(questions) - 1]
        return types.ElicitResult(action=action, content=content)

    async with site.stdio(mode, elicitation_callback=operator) as client, site.stdio(mode) as mute:
        writing = [tool.name for tool in (await client.list_tools()).tools if not tool.annotations.read_only_hint]
        assert writing == ["create_incident", "propose_remediation", "confirm_remediation", "resolve_incident"]
        incident = {"incident_id": (await use(client, "create_incident", service="db", title="Down"))["incident_id"]}
        proposal = await use(client, "propose_remediation", **incident, citation=site.citation, step=STEP)
        both = incident | {"remediation_id": proposal["remediation_id"]}
        if mode == "legacy":
            assert (await use(mute, "confirm_remediation", **both))["error"] == "confirmation_unavailable"
        else:
            with pytest.raises(MCPError, match="confirmation_unavailable"):
                await mute.call_tool("confirm_remediation", both)
        assert (await use(mute, "confirm_remediation", **both, confirm=True))["error"] == "invalid_arguments"
        outcomes = [(await use(client, "confirm_remediation", **both))["confirmed"] for _ in range(6)]
        assert outcomes == [False] * 4 + [True] * 2
        assert len(questions) == 5
        assert STEP in questions[0]
        assert site.citation in questions[0]
        assert len((await use(client, "get_incident", **incident))["timeline"]) == 3
        timeline = (await client.read_resource(f"incident://{incident['incident_id']}/timeline")).contents[0].text
        assert STEP in timeline
        assert timeline in (await client.get_prompt("draft_postmortem", incident)).messages[0].content.text


def test_a_confirmation_retried_across_replicas_is_recorded_once(site, store_url, serve):
    site.configure(incidents={"store": store_url}, auth=tokens(ann=[], bob=[]), request_state_secret="s" * 32)
    replicas = [serve(site), serve(site)]
    incident = {"incident_id": replicas[0].call("create_incident", "ann", service="db", title="Down")["incident_id"]}
    ids = [
        replicas[1].call("propose_remediation", "ann", **incident, citation=site.citation, step=step)["remediation_id"]
        for step in (STEP, "Restart")
    ]

    def confirm(replica=1, caller="ann", remediation=0, **retry):
        params = {"name": "confirm_remediation", "arguments": incident | {"remediation_id": ids[remediation]}, **retry}
        return replicas[replica].post("tools/call", params, caller, capabilities=FORMS).json()

    def confirmations():
        return [
            event
            for event in replicas[0].call("get_incident", "ann", **incident)["timeline"]
            if "confirmed" in event["type"]
        ]

    state = confirm(0)["result"]["requestState"]
    codec = AESGCMRequestStateCodec(["s" * 32])
    claims = json.loads(codec.unseal(state))
    assert claims["exp"] - claims["iat"] == pytest.approx(300)
    expired = codec.seal(json.dumps(claims | {"exp": time.time() - 1}).encode())
    for wrong in (
        {"requestState": state[:-8] + "A" * 8},
        {"requestState": expired},
        {"caller": "bob"},
        {"remediation": 1},
    ):
        assert "error" in confirm(**{"requestState": state, "inputResponses": YES} | wrong)
    assert confirm(inputResponses=YES)["result"]["resultType"] == "input_required"
    assert confirmations() == []

    with ThreadPoolExecutor(20) as pool:
        results = list(pool.map(lambda n: confirm(n % 2, requestState=state, inputResponses=YES), range(20)))
    assert all(result["result"]["structuredContent"]["confirmed"] for result in results)
    assert [event["actor"] for event in confirmations()] == ["ann"]
    assert all(incident["incident_id"] not in replica.log.read_text() for replica in replicas)


def test_an_outage_never_stops_reads_and_passes(site, serve):
    site.configure(incidents={"store": "sqlite:///missing/incidents.db"})
    server = serve(site)
    assert server.call("create_incident", service="db", title="T")["error"] == "store_unavailable"
    assert server.call("read_runbook", service="db")["title"] == "DB"
    assert server.http.get("/healthz").json() == {
        "status": "degraded",
        "sources": "ok",
        "incident_store": "unavailable",
    }
    (site.root / "missing").mkdir()
    until(lambda: server.http.get("/healthz").json()["status"] == "ok")


IMPATIENCE = "from runbook_gateway.server.protocol import incident_tools; incident_tools._STORE_SECONDS = 0.2"


def test_a_store_that_hangs_holds_up_neither_callers_nor_health(site, serve, tmp_path):
    (tmp_path / "sitecustomize.py").write_text(IMPATIENCE)
    server = serve(site, env={"PYTHONPATH": str(tmp_path)})
    with closing(sqlite3.connect(site.root / "incidents.db")) as another_program:
        another_program.execute("BEGIN EXCLUSIVE")
        assert "did not answer" in server.call("create_incident", service="db", title="T")["message"]
        assert server.http.get("/healthz").json()["incident_store"] == "unavailable"
        assert server.call("read_runbook", service="db")["title"] == "DB"
    until(lambda: server.http.get("/healthz").json()["status"] == "ok")


@pytest.mark.integration
def test_postgres_going_away_and_coming_back(site):
    with postgres() as server:
        desk = Desk(site, server.url)
        server.stop()
        assert desk.propose()["error"] == "store_unavailable"
        assert not desk.record.is_reachable()
        server.start()
        assert desk.propose()["status"] == "INVESTIGATING"


@pytest.mark.integration
def test_the_first_write_after_postgres_restarts_succeeds(site):
    with postgres() as server:
        desk = Desk(site, server.url)
        # Fill the pool with connections, all of which the restart will break.
        with ThreadPoolExecutor(8) as pool:
            list(pool.map(desk.store.execute, ["SELECT pg_sleep(0.2)"] * 16))
        server.stop()
        server.start()
        assert desk.propose()["status"] == "INVESTIGATING"


@pytest.mark.integration
def test_a_replaced_postgres_database_gets_its_table_again(site):
    with postgres() as server:
        desk = Desk(site, server.url)
        desk.store.execute("DROP TABLE incident_events")
        assert desk("create_incident", service="db", title="T")["status"] == "OPEN"


@pytest.mark.integration
def test_a_postgres_that_takes_no_writes_is_not_healthy(site):
    with postgres() as server:
        Desk(site, server.url)
        standby = open_store(server.url + "?options=-c%20default_transaction_read_only%3Don")
        assert not IncidentRecorder(standby, None).is_reachable()


@pytest.mark.parametrize("restore", [shutil.move, shutil.copy])
def test_writes_go_on_after_the_sqlite_file_is_restored(site, tmp_path, restore):
    file = tmp_path / "incidents.db"
    desk = Desk(site, f"sqlite:///{file}")
    shutil.copy(file, tmp_path / "backup")
    desk.propose()
    restore(tmp_path / "backup", file)
    assert desk("resolve_incident", summary="S")["status"] == "RESOLVED"
    assert desk.kinds() == ["created", "resolved"]


def test_a_client_that_cannot_ask_is_told_which_capability_it_lacks(site, serve):
    server = serve(site)
    incident = {"incident_id": server.call("create_incident", service="db", title="Down")["incident_id"]}
    proposal = server.call("propose_remediation", **incident, citation=site.citation, step=STEP)
    arguments = incident | {"remediation_id": proposal["remediation_id"]}
    reply = server.post("tools/call", {"name": "confirm_remediation", "arguments": arguments})
    assert reply.status_code == 400
    assert reply.json()["error"]["code"] == -32021
    assert reply.json()["error"]["data"]["requiredCapabilities"] == FORMS


def test_whatever_a_proxy_sends_to_both_replicas_is_recorded_once(site, store_url, serve):
    site.configure(incidents={"store": store_url}, auth=tokens(ann=[], bob=[]))
    replicas = [serve(site), serve(site)]

    def send_often(tool, request_id, caller="ann", **arguments):
        body, headers = modern("tools/call", {"name": tool, "arguments": arguments}, request_id)
        headers["authorization"] = f"Bearer {caller}"
        with ThreadPoolExecutor(4) as pool:
            replies = pool.map(lambda replica: replica.http.post("/mcp", json=body, headers=headers), replicas * 2)
        first, *others = [reply.json()["result"]["structuredContent"] for reply in replies]
        assert others == [first] * 3
        return first

    opening = {"service": "db", "title": "Down"}
    incident = {"incident_id": send_often("create_incident", 1, **opening)["incident_id"]}
    step = incident | {"citation": site.citation, "step": STEP}
    send_often("propose_remediation", 2, **step)
    # Asked for again on purpose, and by someone else.
    send_often("propose_remediation", 3, **step)
    send_often("propose_remediation", 3, "bob", **step)
    send_often("resolve_incident", 4, **incident, summary="Fixed.")
    timeline = replicas[0].call("get_incident", "ann", **incident)["timeline"]
    assert [event["type"].partition("_")[2] for event in timeline] == ["created", *["proposed"] * 3, "resolved"]
    assert open_store(store_url).ids() == [incident["incident_id"]]
    assert send_often("create_incident", 1, **opening)["incident_id"] != incident["incident_id"]


def test_a_repeated_opening_is_known_for_five_minutes_and_not_for_good(site, monkeypatch):
    desk = Desk(site)

    def opened_at(seconds):
        monkeypatch.setattr(retries, "time", SimpleNamespace(time=lambda: seconds))
        return desk("create_incident", fingerprint="same", service="db", title="Down")["incident_id"]

    first = opened_at(299)
    assert opened_at(599) == first
    assert opened_at(600) != first


def test_an_incidents_id_cannot_be_worked_out_from_its_request(site):
    first, second = [Desk(site)("create_incident", fingerprint="same", service="db", title="T") for _ in range(2)]
    assert first["incident_id"] != second["incident_id"]


def test_a_step_that_was_carried_out_can_be_proposed_again_by_the_same_request(site):
    desk = Desk(site)
    desk("confirm_remediation", remediation_id=desk.propose(fingerprint="same")["remediation_id"])
    for _ in range(2):
        assert not desk.propose(fingerprint="same")["confirmed"]
    assert desk.kinds() == ["created", "proposed", "confirmed", "proposed"]


def test_nothing_unsafe_comes_out_of_an_incident_even_if_it_was_stored(site):
    desk = Desk(site, f"sqlite:///{site.root}/incidents.db")
    unsafe = f"x\U000e0041 {FORGE_TOKEN}"
    desk.propose()
    desk("resolve_incident", summary="S")
    for position, row in enumerate(desk.store.read(desk.id)):
        event = json.loads(row.event)
        event |= {field: unsafe for field in ("actor", "title", "alert", "step", "summary") if field in event}
        desk.store.append("f" * 32, position, row._replace(event=json.dumps(event)))
    ways_out = [
        json.dumps(desk("get_incident", incident_id="f" * 32), ensure_ascii=False),
        site.cli("incident", "list", "--json").stdout,
        site.cli("incident", "export", "f" * 32).stdout,
        confirmation_question(desk.record.load(desk.view, "f" * 32).events[1]),
    ]
    for text in ways_out:
        assert "x[hidden text removed] REDACTED_CREDENTIAL" in text
        assert FORGE_TOKEN not in text


WRITER = """
import sys
from runbook_gateway.incidents.stores import open_store
from runbook_gateway.incidents.stores.base import Row
store = open_store(sys.argv[1])
for position in range(len(store.read("a")), 10**6):
    if store.append("a", position, Row(1, f"{position} " * 3000, None)):
        print(position, flush=True)
"""


@pytest.mark.integration
def test_50_kills_during_writes_lose_and_tear_nothing(store_url):
    generator, store = random.Random(7), open_store(store_url)
    for _ in range(50):
        with subprocess.Popen([sys.executable, "-c", WRITER, store_url], stdout=subprocess.PIPE) as writer:
            acknowledged = writer.stdout.readline()
            time.sleep(generator.uniform(0, 0.01))
            writer.kill()
            acknowledged += writer.stdout.read()
        rows = store.read("a")
        assert len(rows) > int(acknowledged.split()[-1])
        assert [row.event for row in rows] == [f"{position} " * 3000 for position in range(len(rows))]


def test_the_export_marks_changes_survives_a_rewrite_and_keeps_text_as_text(site):
    desk, trap = Desk(site, f"sqlite:///{site.root}/incidents.db"), "@EVIL\n```\n# <b>EVIL</b> [EVIL](x)"
    desk.id = desk("create_incident", Caller("e", trap), service="db", title=trap, alert=trap)["incident_id"]
    desk.propose()
    desk("resolve_incident", summary=trap)

    def exported():
        return site.cli("incident", "export", desk.id).stdout

    tokens = [child for token in MarkdownIt().parse(exported()) for child in token.children or [token]]
    assert {token.type for token in tokens if "EVIL" in token.content} == {"code_inline", "fence"}
    assert "still current. Nobody confirmed" in exported()
    site.commit({"db.md": page("DB", "Changed.")})
    assert "**changed since**" in exported()
    shutil.rmtree(site.root / ".git")
    assert "cannot be checked" in exported()
    assert STEP in exported()
    assert site.cli("incident", "list").stdout.startswith(f"{desk.id}  RESOLVED")


def test_nobody_is_asked_about_a_step_that_could_not_be_recorded(site):
    desk = Desk(site)
    named = {"incident_id": desk.id, "remediation_id": desk.propose()["remediation_id"]}

    def awaiting(caller=OPERATOR):
        return desk.record.awaiting(desk.view, caller, TOOLS["confirm_remediation"].arguments.parse(named))

    proposal, result = awaiting()
    assert (proposal["step"], result["confirmed"], result["remediation_id"]) == (STEP, False, named["remediation_id"])
    assert "nothing was recorded" in result["message"]
    with pytest.raises(Refusal, match="may not record"):
        awaiting(Caller("r", "r", None, frozenset()))
    desk("resolve_incident", summary="S")
    with pytest.raises(Refusal, match="RESOLVED"):
        awaiting()


def test_a_store_that_fails_is_unavailable(site, tmp_path):
    desk = Desk(site)
    assert desk.record.is_reachable()
    assert desk("create_incident", service="db", title="T")["status"] == "OPEN"
    desk.record = IncidentRecorder(open_store(f"sqlite:///{tmp_path}/missing/a.db"), None)
    assert not desk.record.is_reachable()
    assert desk.propose()["error"] == "store_unavailable"


def test_a_list_does_not_skip_an_unreadable_incident_in_silence(site):
    desk = Desk(site)
    desk.store.append(desk.id, 1, Row(2, "", None))
    with pytest.raises(Refusal, match="newer release"):
        list(desk.record.all())


@pytest.mark.parametrize(
    "step, file, is_hidden",
    [
        ("rotate keys", None, True),
        ("rotate keys", "runbooks/web/rotate.sh", True),
        ("flush cache", "runbooks/web/flush.sh", True),
        ("open doors", "runbooks/open.sh", False),
        (STEP, None, False),
    ],
)
def test_a_step_from_a_file_is_seen_only_by_those_who_may_read_that_file(site, step, file, is_hidden):
    body = f'{STEP} [Flush](web/flush.sh)\n\n--8<-- "runbooks/web/rotate.sh"\n\n--8<-- "runbooks/open.sh"'
    scripts = {"web/rotate.sh": "rotate keys\n", "web/flush.sh": "flush cache\n", "open.sh": "open doors\n"}
    site.commit({"db.md": page("DB", body), **scripts})
    desk = Desk(site)
    assert desk.propose(citation=site.read("db", file=file)["citation"], step=step)["status"] == "INVESTIGATING"
    assert ("error" in desk("get_incident", view=site.view("db"))) == is_hidden
    assert "error" not in desk("get_incident", view=site.view("db", "web"))


def test_a_repeated_request_is_known_at_every_step_until_the_incident_is_resolved(site):
    desk = Desk(site)

    def opened(fingerprint="open"):
        return desk("create_incident", fingerprint=fingerprint, service="db", title="Down")["incident_id"]

    seen = [opened("another")]
    for _ in range(3):
        desk.id = opened()
        assert desk.id not in seen
        assert opened() == desk.id
        seen.append(desk.id)
        for _ in range(2):
            assert desk("resolve_incident", fingerprint="close", summary="S")["status"] == "RESOLVED"
        assert desk.kinds() == ["created", "resolved"]


def test_a_fingerprint_is_of_the_caller_and_the_bytes():
    requests = [("a", b"bc"), ("ab", b"c"), ("a", b"bd"), ("b", b"bc"), ("\ud800", b"bc")]
    assert len({retries.fingerprint_of(*request) for request in requests * 2}) == len(requests)


def test_what_is_stored_has_the_documented_fields(site):
    desk = Desk(site)
    proposed = desk.propose()
    assert (proposed["incident_id"], proposed["confirmed"]) == (desk.id, False)
    assert "not been carried out" in proposed["message"]
    event = json.loads(desk.store.read(desk.id)[1].event)
    assert event.pop("id") != json.loads(desk.store.read(desk.id)[0].event)["id"]
    assert event.pop("at").endswith("+00:00")
    assert event == {
        "type": "remediation_proposed",
        "actor": "ops",
        "actor_id": "token:ops",
        "remediation_id": proposed["remediation_id"],
        "citation": site.citation,
        "step": STEP,
        "citation_status": "current",
        "file_services": [],
    }


def test_a_write_that_never_gets_its_turn_says_so(site, monkeypatch):
    desk = Desk(site)
    monkeypatch.setattr(journal, "_BACK_OFF_SECONDS", 0)
    monkeypatch.setattr(desk.store, "append", lambda *_: False)
    refusal = desk.propose()
    assert refusal["error"] == "store_unavailable"
    assert "Too many writes" in refusal["message"]


def test_an_adapted_command_is_recorded_with_its_differences(site):
    steps = "```sh\ndbctl pause DB_NAME\ndbctl backup\ndbctl resume --token TOKEN\n```"
    site.commit({"db.md": page("DB", steps)})
    desk = Desk(site)
    citation = site.read("db")["citation"]
    proposed = desk.propose(citation=citation, step="$ dbctl pause orders\n$ dbctl backup")
    assert "has `orders` for `DB_NAME`" in proposed["message"]
    desk.propose(citation=citation, step=f"dbctl resume --token {FORGE_TOKEN}")
    desk.propose(citation=citation, step="dbctl backup")

    _, adapted, with_token, plain = desk.record.load(desk.view, desk.id).events
    assert adapted["step"] == "dbctl pause orders\ndbctl backup"
    assert adapted["differences"] == [{"written": "DB_NAME", "proposed": "orders"}]
    assert with_token["differences"] == [{"written": "TOKEN", "proposed": "REDACTED_CREDENTIAL"}]
    assert "differences" not in plain
    assert desk("get_incident")["timeline"][1]["differences"] == adapted["differences"]
    assert "has `orders` for `DB_NAME`" in confirmation_question(adapted)
    assert "has `orders` for `DB_NAME`" in as_markdown(desk.record.load(desk.view, desk.id), desk.view)

    skipping = desk.propose(citation=citation, step="dbctl pause orders\ndbctl resume --token a1")
    assert (skipping["error"], skipping["suggestions"]) == ("step_not_in_runbook", ["dbctl backup"])

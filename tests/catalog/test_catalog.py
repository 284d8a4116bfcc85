"""The allowlist: what a request can select, and how it is refused."""

import pytest
from support import ask, linked, page, rules

from runbook_gateway.ids import Citation, RunbookId, parse_uri


@pytest.fixture
def view(folder):
    files = {
        "checkout.md": page("Checkout", aliases=["cart", "shop/Pay", "/old/page/"]),
        "db/Restore.md": page("Restore", tags="backup, data", owner="dba"),
        "db/failover.md": page("Failover", status="draft", owner=["dba", "sre"]),
        "cache/flush.md": page("Flush", status="deprecated", replaced_by="old"),
        "old.md": page("Old", status="retired", replaced_by="older"),
        "older.md": page("Older", status="retired", replaced_by="db/restore"),
        "loop.md": page("Loop", status="retired", replaced_by="loop"),
        "twin.md": page("Twin"),
        "twin/README.md": page("Twin"),
        "mixed/good.md": page("Good"),
        "mixed/bad.md": "",
        "solo/now.md": page("Now"),
        "solo/then.md": page("Then", status="retired"),
    }
    return folder.write(files).view()


@pytest.mark.parametrize(
    "service, runbook, title",
    [
        ("checkout", None, "Checkout"),
        ("checkout", "", "Checkout"),
        ("db", "RESTORE", "Restore"),
        ("cache", None, "Flush"),
        ("cart", None, "Checkout"),
        ("shop", "pay", "Checkout"),
        ("solo", None, "Now"),
    ],
)
def test_what_selects_a_runbook(view, service, runbook, title):
    assert ask(view, "read_runbook", service=service, runbook=runbook)["title"] == title


@pytest.mark.parametrize(
    "service, runbook, error, suggestions",
    [
        ("../../secret", None, "unknown_service", []),
        ("Checkout", None, "unknown_service", ["checkout"]),
        ("db/restore", None, "unknown_service", ["db/Restore"]),
        ("Failover", None, "unknown_service", ["db/failover"]),
        ("db", "failovr", "unknown_runbook", ["failover"]),
        ("db", "../checkout", "unknown_runbook", []),
        ("cache", "other", "unknown_runbook", []),
        ("db", None, "runbook_required", ["failover", "Restore"]),
        ("mixed", None, "runbook_required", ["good"]),
        ("old", None, "runbook_retired", ["db/Restore"]),
        ("loop", None, "runbook_retired", []),
        ("twin", None, "runbook_invalid", []),
        (7, None, "invalid_arguments", []),
        ("", None, "invalid_arguments", []),
        ("x" * 501, None, "invalid_arguments", []),
    ],
)
def test_refusals_suggest_but_never_open(view, service, runbook, error, suggestions):
    refusal = ask(view, "read_runbook", service=service, runbook=runbook)
    assert (refusal["error"], refusal["suggestions"]) == (error, suggestions)


def test_a_misnamed_argument_is_refused_but_a_clients_own_is_not(view):
    assert "no such argument" in ask(view, "read_runbook", service="cache", title="other")["message"]
    assert ask(view, "read_runbook", service="cache", wait_for_previous=True)["title"] == "Flush"


def test_draft_and_deprecated_come_with_a_warning(view):
    assert "draft" in ask(view, "read_runbook", service="db", runbook="failover")["warnings"][0]
    assert "Use db/Restore instead" in ask(view, "read_runbook", service="cache")["warnings"][0]


def test_lists_filter_and_name_what_is_not_served(view):
    def titles(**filters):
        return [row["title"] for row in ask(view, "list_runbooks", **filters)["runbooks"]]

    assert titles(tag="Backup") == ["Restore"]
    assert titles(owner="dba") == titles(service="db") == ["Failover", "Restore"]
    assert ask(view, "list_runbooks", service="nope")["error"] == "unknown_service"
    assert ask(view, "list_runbooks", service="db", tag="none")["warnings"]
    unavailable = {row["path"]: row["error"] for row in ask(view, "list_runbooks")["unavailable"]}
    assert unavailable["twin.md"] == unavailable["twin/README.md"] == "runbook_invalid"
    assert unavailable["old.md"] == "runbook_retired"
    assert view.catalog.served_services == ["cache", "checkout", "db", "mixed", "solo"]


def test_list_pages_neither_skip_nor_repeat_across_a_reload(folder):
    folder.write({f"s/{n:03}.md": page(f"Runbook {n}") for n in range(150)})
    first = folder.ask("list_runbooks")
    rows, cursor = first["runbooks"], first["next_cursor"]
    assert len(str(first)) < 8000
    folder.write({"s/000.md": None})
    while cursor:
        listing = folder.ask("list_runbooks", cursor=cursor)
        rows, cursor = rows + listing["runbooks"], listing["next_cursor"]
    assert [row["runbook"] for row in rows] == [f"{n:03}" for n in range(150)]
    assert folder.ask("list_runbooks", cursor="junk")["error"] == "invalid_arguments"


def test_an_alias_never_beats_an_id_and_a_contested_one_leads_nowhere(folder):
    folder.write({"a.md": page("A", aliases=["b", "x"]), "b.md": page("B", aliases=["x"])})
    assert folder.read("b")["title"] == "B"
    assert folder.read("x")["error"] == "unknown_service"


def test_a_later_source_cannot_touch_an_earlier_ones_service(folder):
    folder.write({"db/restore.md": page("Ours"), "../b/db.md": page("Theirs"), "../b/db/extra.md": page("Theirs")})
    folder.write({"../b/web.md": page("Web", aliases=["db/sneak"]), "../b/x.md": page("X")})
    folder.write(
        {"../c/db.md": page("Prefixed", aliases="pg"), "../c/was.md": page("W", status="retired", replaced_by="db")}
    )
    later = [{"name": "b", "path": "b", "services": ["db", "w*"]}, {"name": "c", "path": "c", "prefix": "c-"}]
    folder.configure(sources=[{"path": "runbooks"}, *later])
    assert folder.ids() == ["c-db", "db/restore", "web"]
    assert folder.read("db")["title"] == "Ours"
    assert "earlier source" in folder.read("db", "extra")["message"]
    assert "does not allow" in folder.read("x")["message"]
    assert folder.read("db", "sneak")["error"] == "unknown_runbook"
    assert folder.read("c-pg")["provenance"]["source"] == "c"
    assert folder.read("c-was")["suggestions"] == ["c-db"]


def test_citations_and_uris_encode_what_would_break_them(folder):
    citation = folder.write({"db/50% a@b#c?é.md": page("Odd")}).read("db", section="odd")["citation"]
    assert citation.startswith("db/50%25%20a%40b%23c%3Fé@") and citation.endswith("#odd")
    assert folder.verify(citation)["status"] == "current"
    parsed = Citation.parse(f" `{citation}` ")
    assert (parsed.id, parsed.section) == (RunbookId("db", "50% a@b#c?é"), "odd")
    expected = {"service": "db", "runbook": "50% a@b#c?é", "revision": "v+1", "section": "a b"}
    assert parse_uri(parsed.id.uri + "?revision=v+1#a%20b") == expected


def test_rivals_for_an_id_name_each_other(folder):
    folder.write({"a.md": page("A", service="a"), "a/index.md": page("A")})
    first, second = folder.findings()
    assert (first["rule"], first["line"], second["rule"]) == ("duplicate-id", 2, "duplicate-id")
    assert "claimed by a/index.md" in first["message"] and "claimed by a.md" in second["message"]


def test_refusals_give_the_next_step(view):
    def message(service):
        return ask(view, "read_runbook", service=service)["message"]

    assert "Use db/Restore instead" in message("old") and "No replacement" in message("loop")
    assert "A runbook has that name" in message("restore") and "no runbook" in message("then")


def test_a_chain_of_replacements_that_loops_further_on_names_none(folder):
    chain = {"a": "b", "b": "c", "c": "b"}
    folder.write({f"{name}.md": page(name, status="retired", replaced_by=to) for name, to in chain.items()})
    assert folder.write({"d.md": page("D")}).read("a")["suggestions"] == []


def test_a_replacement_may_be_in_another_source(folder):
    folder.configure(sources=[{"path": "runbooks"}, {"name": "b", "path": "b", "prefix": "b-"}])
    folder.write({"db.md": page("DB"), "../b/old.md": page("Old", status="retired", replaced_by="db")})
    assert folder.read("b-old")["suggestions"] == ["db"]


def test_a_rejected_file_is_named_only_to_those_who_read_its_service(folder):
    folder.configure(sources=[{"path": "runbooks", "services": ["web"]}])
    folder.write({"web.md": page("Web"), "db.md": page("DB")})
    assert ask(folder.view("db"), "read_runbook", service="db")["error"] == "runbook_invalid"
    assert ask(folder.view("web"), "read_runbook", service="db")["error"] == "unknown_service"


def test_a_restricted_caller_has_the_alert_rules_and_only_their_part_of_main(repo):
    repo.configure(alert_rules=["rules.yaml"])
    repo.commit({"web.md": page("Web"), "db.md": page("DB"), "../rules.yaml": rules(linked("Down", "runbooks/web.md"))})
    repo.git("checkout", "-qb", "work")
    repo.commit({"new.md": page("New")})
    view = repo.view("web", "new")
    assert ask(view, "find_runbook_for_alert", alert="Down")["matches"][0]["service"] == "web"
    assert view.catalog.at_reviewed_branches().served_services == ["web"]


@pytest.fixture
def half_there(folder):
    """The first source, which may hold the `db` services, has never been fetched."""
    remote = {"name": "far", "git": "file:///nowhere", "services": ["db*"]}
    folder.configure(sources=[remote, {"path": "runbooks"}])
    return folder.write({"web.md": page("Web", aliases=["www", "db-old"]), "db.md": page("Stand-in")})


def test_no_file_or_alias_stands_in_for_a_source_that_has_not_arrived(half_there):
    assert half_there.ids() == ["web"]
    assert half_there.read("www")["title"] == "Web"
    assert half_there.read("other")["error"] == "unknown_service"
    for service in ("db", "db-old"):
        assert half_there.read(service)["error"] == "source_unavailable"


def test_an_outage_names_its_source_only_to_those_who_read_everything(half_there):
    assert "'far' could not be read" in half_there.read("db")["message"]
    restricted = ask(half_there.view("db"), "read_runbook", service="db")
    assert restricted["message"].startswith("A source of runbooks could not be read. ")


def test_an_invalid_runbook_comes_with_its_cause_and_a_permalink(repo):
    repo.git("remote", "add", "origin", "https://github.com/acme/ops")
    commit = repo.commit({"a.md": "---\ntitle: A\n---\n", "b.md": page("B")})
    refusal = repo.read("a")
    assert refusal["url"] == f"https://github.com/acme/ops/blob/{commit}/runbooks/a.md"
    assert refusal["message"].startswith("a exists but is invalid, so it is not served. runbooks/a.md")
    assert refusal["message"].endswith(f" See {refusal['url']}")

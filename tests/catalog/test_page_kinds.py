"""Every page is served or owned up to."""

import json

import pytest
from support import Folder, ask, page, tokens, until


@pytest.mark.parametrize("name", ["db/a.mdx", "db/a.md.erb", "db/a.html.md.erb", "db/a.MDX"])
def test_dialects_are_served_as_written_with_their_history(repo, name):
    commit = repo.commit({name: page("A")})
    reading = repo.read("db", "a")
    assert (reading["text"], reading["provenance"]["commit"]) == (page("A"), commit)


def test_a_partial_is_no_runbook(folder):
    assert folder.write({"a.mdx": page("A"), "_note.mdx": "Note.", "db/_index.md.erb": page("DB")}).ids() == ["a", "db"]


def test_markdown_stays_served_beside_a_dialect_of_the_same_id(folder):
    folder.write({"a.md": page("Plain"), "a.mdx": page("Other"), "a.pdf": "%PDF"})
    assert folder.read("a")["title"] == "Plain"
    assert [(found["path"], found["severity"]) for found in folder.findings()] == [
        ("a.mdx", "warning"),
        ("a.pdf", "warning"),
    ]


@pytest.mark.parametrize("extension", ["rst", "adoc", "ipynb", "docx", "pdf"])
def test_another_format_is_never_denied(repo, extension):
    repo.git("remote", "add", "origin", "https://github.com/acme/ops")
    commit = repo.commit({"web.md": page("Web"), f"db/DiskFull.{extension}": b"\xff"})
    url = f"https://github.com/acme/ops/blob/{commit}/runbooks/db/DiskFull.{extension}"
    for refusal in (repo.read("db", "DiskFull"), repo.read("db"), repo.ask("find_runbook_for_alert", alert="DiskFull")):
        assert (refusal["error"], refusal["url"]) == ("runbook_invalid", url)
    assert [row["runbook"] for row in repo.ask("list_runbooks")["unavailable"]] == ["DiskFull"]
    assert [(found["rule"], found["severity"]) for found in repo.findings()] == [("unsupported-format", "warning")]
    assert repo.cli("diff", "--base", "HEAD").stdout == "No runbook changes.\n"


def test_strict_starts_beside_another_format(folder, serve):
    server = serve(folder.write({"a.md": page("A"), "b.rst": "B"}), "--strict")
    assert server.call("read_runbook", service="a")["title"] == "A"


def test_another_format_takes_nothing_from_a_runbook(folder):
    folder.configure(sources=[{"path": "runbooks"}, {"name": "later", "path": "later"}])
    folder.write({"db/restore.md": page("Restore"), "db.pdf": "", "db/x.pdf": "", "web.rst": ""})
    folder.write({"../later/web.md": page("Web")})
    assert folder.read("db")["title"] == "Restore"
    assert folder.read("web")["title"] == "Web"


@pytest.mark.parametrize(
    "link", ["[x](docs/the%20guide.pdf#page=2)", "[x]: ./docs/the%20guide.pdf", "[x](<docs/the guide.pdf>)"]
)
def test_a_linked_document_is_not_listed_as_a_page(folder, link):
    folder.write({"a.md": page("A", link), "docs/the guide.pdf": "", "other/the guide.pdf": ""})
    assert [row["path"] for row in folder.ask("list_runbooks")["unavailable"]] == ["other/the guide.pdf"]


def test_a_folder_whose_only_page_is_its_readme(folder):
    assert folder.write({"README.md": page("All of it")}).read("readme")["title"] == "All of it"
    assert folder.write({"a.md": page("A")}).ids() == ["a"]


@pytest.mark.parametrize("name, service", [("README.md", "readme"), ("docs/runbook.md", "runbook")])
def test_a_source_can_be_one_file(repo, live, name, service):
    first = repo.commit({f"../{name}": page("One"), "../docs/other.md": page("Other")})
    repo.commit({f"../{name}": page("Two")})
    repo.configure(sources=[{"path": name}])
    assert repo.ids() == [service]
    assert repo.read(service, revision=first)["title"] == "One"
    assert f"{service}#two modified" in repo.cli("diff", "--base", first).stdout
    running = live(repo)
    repo.write({f"../{name}": page("Three")})
    until(lambda: running(service=service).get("title") == "Three")


@pytest.fixture
def with_submodule(repo, tmp_path):
    module = Folder(tmp_path / "module").init()
    repo.module_commit = module.commit({"../restore.md": page("Restore"), "../.gitignore": "private.md\n"})
    repo.commit({"web.md": page("Web")})
    repo.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", module.root, "runbooks/db")
    repo.commit()
    return repo


def test_a_submodule_has_its_own_history_and_ignore_rules(with_submodule):
    repo = with_submodule.write({"db/private.md": page("Private")})
    assert repo.ids() == ["db/restore", "web"]
    revisions = repo.ask("runbook_history", service="db")["revisions"]
    assert [(row["commit"], row["path"]) for row in revisions] == [(repo.module_commit, "runbooks/db/restore.md")]
    assert repo.cli("diff", "--base", "main").stdout == "No runbook changes.\n"


def test_an_edit_in_a_submodule_is_seen(with_submodule):
    citation = with_submodule.read("db")["citation"]
    repo = with_submodule.write({"db/restore.md": page("Edited")})
    assert repo.read("db")["provenance"]["uncommitted"] is True
    assert repo.verify(citation)["status"] == "current"
    changes = json.loads(repo.cli("diff", "--base", "main", "--format", "json").stdout)["changes"]
    assert [(change["id"], change["change"]) for change in changes] == [("db/restore", "modified")]


def test_a_submodule_that_is_not_checked_out_is_reported(with_submodule):
    clone = with_submodule.clone("clone")
    assert "submodule runbooks/db" in clone.read("db")["message"]
    assert [(found["rule"], found["severity"]) for found in clone.findings()] == [("submodule-skipped", "warning")]
    clone.configure(sources=[{"path": "runbooks", "exclude": "db/**"}])
    assert clone.read("db")["error"] == "unknown_service"


def test_a_submodule_of_a_remote_source_is_reported(with_submodule, tmp_path):
    user = Folder(tmp_path / "user")
    user.configure(sources=[{"git": with_submodule.root.as_uri(), "path": "runbooks"}])
    assert "submodule runbooks/db" in user.cli("show", "db").stderr
    assert user.read("web")["title"] == "Web"


def test_a_link_from_a_hidden_page_changes_nobody_elses_list(folder):
    access = [{"services": "web", "groups": "*"}, {"services": "payments", "groups": "money"}]
    folder.configure(auth=tokens(ann=[]), access=access)
    lacking = ask(folder.write({"web.md": page("Web"), "web/guide.rst": "Guide"}).view("web"), "list_runbooks")
    folder.write({"payments.md": page("Payments", "[x](web/guide.rst)")})
    assert ask(folder.view("web"), "list_runbooks") == lacking
    assert folder.read("payments", file="web/guide.rst")["text"] == "Guide"

"""Scripts and images that a runbook links to."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import FORGE_TOKEN, ask, page, until

PNG = b"\x89PNG\r\n\x1a\n" + b"\0" * 20
SCRIPT = "#!/bin/sh\nkubectl drain <node>\n"


@pytest.fixture
def site(repo):
    repo.git("remote", "add", "origin", "https://github.com/acme/ops")
    return repo


def linking(*hrefs):
    return {"a.md": page("A", " ".join(f"[x]({href})" for href in hrefs))}


def files(repo):
    return [link["file"] for link in repo.read("a")["links"]]


def test_a_script_comes_as_a_reading_with_its_own_citation(site):
    commit = site.commit(linking("bin/dr%C3%A0in%20it.sh") | {"bin/dràin it.sh": SCRIPT})
    site.commit({"other.md": page("Other")})
    [file] = files(site)
    reading = site.read("a", file=file)
    digest = site.git("rev-parse", f"HEAD:{file}")[:12]
    assert (reading["text"], reading["citation"]) == (SCRIPT, f"a?file=runbooks/bin/dràin%20it.sh@{digest}")
    assert (reading["provenance"]["commit"], reading["provenance"]["merged"], reading["warnings"]) == (commit, True, [])
    checked = site.ask("verify_citation", citation=reading["citation"], command="kubectl drain web-1")
    assert (checked["status"], checked["command_found"]) == ("current", True)
    assert site.cli("show", reading["citation"]).stdout.endswith(SCRIPT)
    assert site.cli("show", "a", "--file", file).stdout.endswith(SCRIPT)


def test_an_image_comes_with_its_bytes(site):
    site.commit({"a.md": page("A", "![load](load.png)"), "load.png": PNG})
    reading = site.read("a", file="runbooks/load.png")
    assert (reading.image.media_type, reading.image.data) == ("image/png", PNG)
    assert reading["revision"] == site.git("rev-parse", "HEAD:runbooks/load.png")[:12]
    assert site.verify(reading["citation"])["status"] == "current"


def test_the_json_alone_says_that_it_is_an_image_and_where_to_see_it(site):
    site.commit({"a.md": page("A", "![load](load.png)"), "load.png": PNG})
    reading = site.read("a", file="runbooks/load.png")
    [warning] = reading["warnings"]
    assert "is an image" in warning and warning.endswith(reading["provenance"]["url"])


@pytest.mark.parametrize(
    "name, content, words",
    [
        ("big.png", PNG + b"\0" * 2**20, "over 1 MiB"),
        ("big.log", b"x" * (2**21 + 1), "over 2 MiB"),
        ("tool.zip", b"PK\3\4\0\0", "binary"),
        ("guide.pdf", b"%PDF-1.7\n", "binary"),
        ("bad.sh", "echo \u202e".encode(), "Hidden text"),
    ],
    ids=["large image", "large text", "archive", "document", "hidden text"],
)
def test_what_cannot_be_served_gets_its_cause_and_a_permalink(site, name, content, words):
    commit = site.commit(linking(name) | {name: content})
    refusal = site.read("a", file=f"runbooks/{name}")
    assert (refusal["error"], refusal["url"]) == (
        "file_not_served",
        f"https://github.com/acme/ops/blob/{commit}/runbooks/{name}",
    )
    assert words in refusal["message"]


def test_a_credential_is_masked(site):
    site.commit(linking("s.sh") | {"s.sh": FORGE_TOKEN})
    assert site.read("a", file="runbooks/s.sh")["text"] == "REDACTED_CREDENTIAL"


def test_outside_the_folder_only_under_files(site):
    site.commit(linking("../bin/s.sh", "../other/s.sh") | {"../bin/s.sh": SCRIPT, "../other/s.sh": SCRIPT})
    assert files(site) == [None, None]
    site.configure(sources=[{"path": "runbooks", "files": "bin/**"}])
    assert files(site) == ["bin/s.sh", None]


def test_a_link_to_another_commit_is_not_todays_file(site):
    blob = "https://github.com/acme/ops/blob"
    site.commit(linking(f"{blob}/main/runbooks/s.sh", f"{blob}/0123abc/runbooks/s.sh") | {"s.sh": SCRIPT})
    assert files(site) == ["runbooks/s.sh", None]


def test_an_edit_is_served_and_called_unreviewed(site, live):
    site.commit(linking("s.sh", "new.sh") | {"s.sh": SCRIPT})
    running = live(site)
    assert running(service="a")["links"][1]["file"] is None
    site.write({"s.sh": "edited\n", "new.sh": ""})
    until(lambda: running(service="a")["links"][1]["file"])
    reading = running(service="a", file="runbooks/s.sh")
    assert (reading["text"], reading["provenance"]["uncommitted"]) == ("edited\n", True)
    assert "nobody has reviewed" in reading["warnings"][0]


def test_an_ignored_file_that_appears_after_the_load_is_not_served(site):
    site.commit(linking("local.env") | {"../.gitignore": "*.env"})
    view = site.view()
    site.write({"local.env": "SECRET"})
    assert ask(view, "read_runbook", service="a", file="runbooks/local.env")["error"] == "unknown_file"


CLOSED = [
    ".env",
    "ignored.txt",
    "drafts/x.txt",
    "old.md",
    "README.md",
    "out.txt",
    "env.txt",
    "../top.txt",
    "../.git/config",
]


@pytest.fixture
def closed(site):
    """`a` links to one file that may be served, and to many that may not. Another file is linked only by `b`."""
    site.configure(sources=[{"path": "runbooks", "exclude": "drafts/**"}])
    secrets = dict.fromkeys([".env", "ignored.txt", "drafts/x.txt", "README.md", "../top.txt", "b.sh"], "SECRET")
    site.write(secrets | {"old.md": page("SECRET", status="retired"), "b.md": "[x](b.sh)", "../.gitignore": "ignored*"})
    (site.runbooks / "out.txt").symlink_to("../top.txt")
    (site.runbooks / "env.txt").symlink_to(".env")
    site.commit({"a.md": linking("s.sh", *CLOSED)["a.md"] + '\n--8<-- "i.sh"\n', "s.sh": SCRIPT, "../i.sh": SCRIPT})
    return site.view()


def test_links_to_closed_files_get_no_file(closed):
    links = ask(closed, "read_runbook", service="a")["links"]
    assert [link["file"] for link in links] == ["runbooks/s.sh"] + [None] * len(CLOSED)


pieces = st.sampled_from(
    [*CLOSED, "runbooks", "runbooks/", "/", "..", ".", "s.sh", "i.sh", "b.sh", "%2e", "\0", "*", ":"]
)


@given(st.lists(pieces, max_size=4).map("".join))
def test_no_file_argument_selects_anything_else(closed, file):
    answer = ask(closed, "read_runbook", service="a", file=file or "x")
    assert ("error" not in answer) == (file in ("runbooks/s.sh", "i.sh"))
    checked = ask(closed, "verify_citation", citation=f"a?file={file}@{'0' * 12}")
    assert "SECRET" not in json.dumps([answer, checked])


@pytest.mark.parametrize(
    "path, owner",
    [("teams/vault/bin/unseal.sh", "p-vault"), ("cache.sh", "p-cache"), ("alias.sh", "p-vault"), ("loose.sh", "p-web")],
)
def test_a_file_goes_with_the_nearest_pages_or_its_namesake(site, path, owner):
    site.configure(sources=[{"path": "runbooks", "prefix": "p-"}])
    site.write({"teams/vault/keys.md": page("Keys", service="vault"), "teams/x.md": page("X"), "cache.md": page("C")})
    site.write(dict.fromkeys(["teams/vault/bin/unseal.sh", "cache.sh", "loose.sh"], SCRIPT))
    (site.runbooks / "alias.sh").symlink_to("teams/vault/bin/unseal.sh")
    site.commit({"web.md": page("Web", f'[x]({path})\n\n--8<-- "runbooks/{path}"')})

    def is_offered(*visible):
        reading = ask(site.view("p-web", *visible), "read_runbook", service="p-web")
        return bool(reading["links"][0]["file"]), bool(reading["includes"])

    assert is_offered(owner) == (True, True)
    if owner != "p-web":
        assert is_offered("p-teams") == (False, False)


def test_a_link_to_a_file_that_has_since_been_ignored_is_not_followed(site):
    site.commit(linking("s.sh"))
    site.write({"local.sh": "SECRET"})
    (site.runbooks / "s.sh").symlink_to("local.sh")
    view = site.view()
    assert ask(view, "read_runbook", service="a", file="runbooks/s.sh")["text"] == "SECRET"
    site.write({"../.gitignore": "local.sh"})
    assert ask(view, "read_runbook", service="a", file="runbooks/s.sh")["error"] == "unknown_file"

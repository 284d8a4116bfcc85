import os

import pytest
from support import Folder, long_page, page

from runbook_gateway.sources.forge import Forge


def provenance(folder, service="a"):
    return folder.read(service)["provenance"]


def test_a_citation_names_the_blob_and_the_last_commit_that_changed_it(repo, monkeypatch):
    monkeypatch.setenv("GIT_COMMITTER_DATE", "2026-03-04T05:06:07+02:00")
    repo.git("remote", "add", "origin", "https://ci:hunter2@github.com/acme/ops.git")
    text = "---\nowner: x\n---\n# É\n\n## Fix\n\nStep.\n"
    commit = repo.commit({"é b.md": text})
    repo.commit({"other.md": page("Other")})
    reading = repo.read("é-b", section="fix")
    assert repo.git("show", reading["revision"]) == text.strip()
    assert reading["provenance"] == {
        "source": "local",
        "path": "runbooks/é b.md",
        "commit": commit,
        "author": "Test Author",
        "updated_at": "2026-03-04T05:06:07+02:00",
        "uncommitted": False,
        "merged": True,
        "url": f"https://github.com/acme/ops/blob/{commit}/runbooks/%C3%A9%20b.md?plain=1#L6-L8",
    }


@pytest.mark.parametrize("strategy", [["--no-ff"], ["-s", "ours"], ["-X", "theirs"]])
def test_merges_agree_with_git_log(repo, strategy):
    repo.commit({name + ".md": long_page(name) for name in "abcd"})
    repo.git("checkout", "-qb", "side")
    repo.commit({"a.md": long_page("a") + "side\n", "c.md": "side\n" + long_page("c"), "e.md": long_page("e")})
    repo.git("checkout", "-q", "main")
    repo.move("d.md", "moved.md")
    repo.commit({"b.md": long_page("b") + "main\n", "c.md": long_page("c") + "main\n"})
    repo.git("merge", *strategy, "side", "-m", "Merge")
    for name in repo.ids():
        assert provenance(repo, name)["commit"] == repo.git("log", "-1", "--format=%H", "--", f"runbooks/{name}.md")


@pytest.mark.parametrize("service", ["a", "new"])
def test_an_uncommitted_edit_claims_no_commit(repo, service):
    repo.git("remote", "add", "origin", "https://github.com/acme/ops.git")
    repo.commit({"a.md": page("A")})
    reading = repo.write({"a.md": page("Edited"), "new.md": page("New")}).read(service)
    assert [reading["provenance"][key] for key in ("commit", "author", "url", "uncommitted")] == [
        None,
        None,
        None,
        True,
    ]
    assert "nobody has reviewed" in reading["warnings"][0]


@pytest.mark.parametrize("committed, on_disk", [("# A\n", "# A\r\n"), ("\ufeff# A\r\n", "\ufeff# A\r\n")])
def test_line_ends_do_not_make_an_edit(repo, committed, on_disk):
    commit = repo.commit({"a.md": committed})
    assert provenance(repo.write({"a.md": on_disk}))["commit"] == commit


def test_a_shallow_clone_does_not_credit_its_boundary(repo):
    repo.commit({"a.md": page("A")})
    repo.commit({"b.md": page("B")})
    newest = repo.commit({"c.md": page("C")})
    clone = repo.clone("shallow", "--depth", "2")
    assert [provenance(clone, name)["commit"] for name in "abc"] == [None, None, newest]
    assert provenance(clone)["uncommitted"] is False


def test_worktrees_hooks_and_odd_git_settings(repo, tmp_path, monkeypatch):
    commit = repo.commit({"a.md": page("A")})
    for setting in ("log.follow", "log.showSignature", "diff.relative"):
        repo.git("config", setting, "true")
    repo.git("config", "color.ui", "always")
    repo.git("worktree", "add", "-q", tmp_path / "tree")
    monkeypatch.setenv("GIT_LITERAL_PATHSPECS", "1")
    monkeypatch.setenv("GIT_DIR", str(tmp_path / "elsewhere"))
    assert provenance(Folder(tmp_path / "tree"))["commit"] == commit


def test_a_sha256_repository_gives_the_same_digest(folder):
    digest = folder.write({"a.md": page("A")}).read("a")["revision"]
    folder.git("init", "-q", "--object-format=sha256")
    commit = folder.commit()
    assert (folder.read("a")["revision"], provenance(folder)["commit"]) == (digest, commit)


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can give files away")
def test_a_repository_owned_by_another_user(repo):
    commit = repo.commit({"a.md": page("A")})
    for path in [repo.root, *repo.root.rglob("*")]:
        os.chown(path, 4321, 4321)
    assert repo.git("log", check=False) == ""
    assert provenance(repo)["commit"] == commit


@pytest.mark.parametrize("case", ["no repository", "no git program", "ignored folder"])
def test_outside_git_nothing_is_guessed(folder, monkeypatch, case):
    if case != "no repository":
        folder.init().commit({"../.gitignore": "runbooks/" if case == "ignored folder" else ""})
    if case == "no git program":
        monkeypatch.setenv("PATH", str(folder.root))
    unknown = dict.fromkeys(["commit", "author", "updated_at", "uncommitted", "merged", "url"])
    assert provenance(folder.write({"a.md": page("A")})) == {"source": "local", "path": "a.md", **unknown}
    assert folder.ask("runbook_history", service="a")["error"] == "history_unavailable"
    assert folder.read("a", revision="abcdef012345")["error"] == "history_unavailable"


@pytest.mark.parametrize(
    "remote, expected",
    [
        ("git@github.com-work:o/r.git", "https://github.com/o/r/blob/C/d/a.md?plain=1#L1-L2"),
        ("ssh://git@gitlab.example.com:2222/g/s/r.git", "https://gitlab.example.com/g/s/r/-/blob/C/d/a.md?plain=1#L1-2"),
        ("https://u:p/w@d@gitea.example.com:3000/o/r?t=1", "https://gitea.example.com:3000/o/r/src/commit/C/d/a.md?display=source#L1-L2"),
        ("https://u@bitbucket.org/o/r.git", "https://bitbucket.org/o/r/src/C/d/a.md#lines-1:2"),
        ("https://bitbucket.example.com/scm/p/r.git", "https://bitbucket.example.com/projects/P/repos/r/browse/d/a.md?at=C#1-2"),
        ("https://github.com/o/r.wiki.git", "https://github.com/o/r/wiki/a/C"),
        ("git@gitlab.com:o/r.wiki.git", "https://gitlab.com/o/r/-/wikis/d/a?version_id=C"),
        ("https://git.example.com/o/r.git", None),
        ("github-alias:o/r.git", None),
        ("/srv/github/r.git", None),
    ],
)  # fmt: skip
def test_permalinks(remote, expected):
    forge = Forge.from_remote(remote)
    assert (forge and forge.permalink("C", "d/a.md", (1, 2))) == expected


def test_a_self_hosted_forge_can_be_named(repo):
    repo.configure(sources=[{"path": "runbooks", "forge": "gitlab", "web_url": "https://git.example.com/o/r"}])
    commit = repo.commit({"a.md": page("A"), "bad.md": ""})
    assert provenance(repo)["url"] == f"https://git.example.com/o/r/-/blob/{commit}/runbooks/a.md"
    assert repo.read("bad")["message"].endswith(f"/-/blob/{commit}/runbooks/bad.md")

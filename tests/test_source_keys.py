"""Which files a source takes for its pages."""

from support import page


def test_pages_limits_the_pages_but_not_what_they_include(repo):
    repo.configure(sources=[{"path": "runbooks", "pages": "*/ops/**"}])
    restart = page("Restart", "{% include_relative ../notes.md %}")
    repo.commit({"db/ops/restart.md": restart, "db/notes.md": page("Notes"), "db/design.rst": "Design"})

    assert repo.ids() == ["db/ops/restart"]
    assert repo.ask("list_runbooks")["unavailable"] == []
    assert [included["path"] for included in repo.read("db", "ops/restart")["includes"]] == ["runbooks/db/notes.md"]

"""Which files a source takes for its pages."""

from support import page


def test_pages_limits_the_pages_but_not_what_they_include(repo):
    repo.configure(sources=[{"path": "runbooks", "pages": "*/ops/**"}])
    restart = page("Restart", "{% include_relative ../notes.md %}")
    repo.commit({"db/ops/restart.md": restart, "db/notes.md": page("Notes"), "db/design.rst": "Design"})

    assert repo.ids() == ["db/ops/restart"]
    assert repo.ask("list_runbooks")["unavailable"] == []
    assert [included["path"] for included in repo.read("db", "ops/restart")["includes"]] == ["runbooks/db/notes.md"]


def test_a_page_and_a_link_to_it_with_the_same_id_are_one_page(repo):
    repo.write({"db/README.md": page("Database"), "db.md": page("Other", service="web")})
    (repo.runbooks / "db/index.md").symlink_to("README.md")
    (repo.runbooks / "db/_index.md").symlink_to("README.md")
    repo.commit()

    assert repo.read("db")["title"] == "Database"
    assert repo.findings() == []

"""A gateway that hides a service gives the same bytes as one that lacks it, also through includes and attachments."""

import shutil

import pytest
from support import Folder, ask, page, tokens

ACCESS = [{"services": ["web", "db"], "groups": "*"}, {"services": "pay*", "groups": "money"}]
HIDDEN_WORD = "zanzibar"


def snippet(path):
    return f'--8<-- "{path}"'


def gateways(tmp_path, monkeypatch, commits, hidden, untracked=(), **source):
    """Gives two repositories. `hidden` lists the files of each commit that only the first one has."""
    for role in ("AUTHOR", "COMMITTER"):
        monkeypatch.setenv(f"GIT_{role}_DATE", "2026-01-01T00:00:00Z")
    repositories = []
    for name in ("hiding", "lacking"):
        repo = Folder(tmp_path / name).init()
        repo.configure(auth=tokens(outsider=[]), access=ACCESS, sources=[{"path": "runbooks", **source}])
        for files in commits:
            repo.commit({path: text for path, text in files.items() if name == "hiding" or path not in hidden})
        if name == "hiding":
            repo.write(dict(untracked))
        repositories.append(repo)
    return repositories


def answers(repo, requests):
    """Gives the outsider's answers. The commits of the two repositories differ, so each is named by its number."""
    view = repo.view("web", "db")
    text = repr([ask(view, tool, **arguments) for tool, arguments in requests])
    for number, commit in enumerate(repo.git("rev-list", "HEAD").split()):
        text = text.replace(commit, f"commit {number}")
    return text


def same_answers(hiding, lacking, files=()):
    """Asks both about every revision of `web`, and gives the answers once they are seen to be equal."""
    requests = [("runbook_history", {"service": "web"}), ("list_runbooks", {})]
    for commit in hiding.git("rev-list", "HEAD", "--", "runbooks/web.md").split():
        digest = hiding.git("rev-parse", f"{commit}:runbooks/web.md")[:12]
        requests += [
            ("read_runbook", {"service": "web", "revision": digest}),
            ("diff_runbook", {"service": "web", "from_revision": digest}),
            ("verify_citation", {"citation": f"web@{digest}"}),
            ("verify_citation", {"citation": f"web@{digest}", "command": "restartctl now"}),
        ]
    requests += [("read_runbook", {"service": "web", "file": file}) for file in files]
    requests += [("search_runbooks", {"query": query}) for query in ("restartctl now", "gauge", "gauge valve")]
    requests += [("find_runbook_for_alert", {"alert": "RestartLoop"})]

    given = answers(hiding, requests)
    assert given == answers(lacking, requests)
    assert HIDDEN_WORD not in given
    return given


PAYMENTS = {"payments/index.md": page("Payments")}


MKDOCS = "docs_dir: runbooks\nmarkdown_extensions:\n  - pymdownx.snippets: {base_path: [runbooks, .]}\n"


@pytest.mark.parametrize("site", [{"../mkdocs.yml": MKDOCS}, {}], ids=["in order", "ambiguous"])
def test_an_include_whose_path_fits_a_hidden_file_too_gives_the_visible_one(tmp_path, monkeypatch, site):
    secret = PAYMENTS | {"payments/restart.sh": f"{HIDDEN_WORD} now\n"}
    visible = site | {"web.md": page("Web", snippet("payments/restart.sh")), "../payments/restart.sh": "restartctl now"}
    hiding, lacking = gateways(tmp_path, monkeypatch, [visible | secret], secret)
    assert "runbooks/payments/restart.sh" in repr(hiding.read("web"))

    given = same_answers(hiding, lacking, ["payments/restart.sh", "runbooks/payments/restart.sh"])

    assert "'text': 'restartctl now" in given


@pytest.mark.parametrize(
    "tag", ['{% include "payments/*.sh" %}', '{% paste "payments/run.sh" %}'], ids=["glob", "unknown"]
)
def test_a_glob_or_an_unknown_tag_names_no_hidden_file(tmp_path, monkeypatch, tag):
    secret = PAYMENTS | {"payments/run.sh": f"{HIDDEN_WORD} now\n"}
    visible = {"../mkdocs.yml": MKDOCS, "web.md": page("Web", tag)}
    hiding, lacking = gateways(tmp_path, monkeypatch, [visible | secret], secret)
    assert hiding.read("web") != lacking.read("web") | {"provenance": hiding.read("web")["provenance"]}

    same_answers(hiding, lacking, ["runbooks/payments/run.sh"])


@pytest.mark.parametrize(
    "secret",
    [
        {"payments/big.sh": f"{HIDDEN_WORD} {'x' * 990}\n" * 2090},
        {"payments/big.sh": f"{snippet('runbooks/payments/part.sh')}\n" * 600, "payments/part.sh": HIDDEN_WORD},
    ],
    ids=["characters", "count"],
)
def test_a_hidden_include_uses_up_none_of_the_pages_limits(tmp_path, monkeypatch, secret):
    secret = PAYMENTS | secret
    body = f"{snippet('runbooks/payments/big.sh')}\n\n{snippet('parts/restart.sh')}"
    visible = {"web.md": page("Web", body), "../parts/restart.sh": "restartctl now\n" + "# Padding.\n" * 1500}
    hiding, lacking = gateways(tmp_path, monkeypatch, [visible | secret], secret)

    assert "'text': 'restartctl now" in same_answers(hiding, lacking, ["parts/restart.sh"])


@pytest.mark.parametrize(
    ("name", "exclude"),
    [
        ("payments/local.sh", []),
        ("payments/.env.sh", []),
        ("payments/rotate.sh", ["rotate.sh"]),
        ("payments/rotate.sh", ["payments/"]),
        ("payroll.md", ["payroll.md"]),
    ],
)
def test_nobody_is_told_why_a_hidden_services_file_is_refused(tmp_path, monkeypatch, name, exclude):
    body = f"{snippet(f'runbooks/{name}')}\n\n[It]({name})"
    visible = {"web.md": page("Web", body), "../.gitignore": "local.sh\n"}
    untracked = {name: HIDDEN_WORD}
    hiding, lacking = gateways(tmp_path, monkeypatch, [visible | PAYMENTS], PAYMENTS, untracked, exclude=exclude)

    assert "is missing" in same_answers(hiding, lacking, [f"runbooks/{name}"])
    assert "is missing" not in repr(hiding.read("web")["warnings"])


def test_a_caller_is_told_why_their_own_services_file_is_refused(repo):
    repo.configure(auth=tokens(outsider=[]), access=ACCESS, sources=[{"path": "runbooks", "exclude": "*.sh"}])
    repo.commit({"web/index.md": page("Web", snippet("runbooks/web/run.sh")), "web/run.sh": "restartctl now\n"})

    [warning] = ask(repo.view("web"), "read_runbook", service="web")["warnings"]

    assert "is under `exclude`" in warning


@pytest.mark.parametrize("is_still_included", [True, False])
def test_an_old_revision_has_none_of_a_hidden_services_files(tmp_path, monkeypatch, is_still_included):
    secret = PAYMENTS | {"payments/run.sh": f"{HIDDEN_WORD} now\n"}
    body = f"{snippet('runbooks/payments/run.sh')}\n\n{snippet('parts/restart.sh')}\n\n[It](payments/run.sh)"
    first = secret | {"web.md": page("Web", body), "../parts/restart.sh": "restartctl now\n"}
    second = {"web.md": page("Web again", body if is_still_included else snippet("parts/restart.sh"))}
    hiding, lacking = gateways(tmp_path, monkeypatch, [first, second], secret)

    assert "'text': 'restartctl now" in same_answers(hiding, lacking, ["runbooks/payments/run.sh"])


def test_an_old_revision_has_no_file_of_a_hidden_service_that_has_since_gone(tmp_path, monkeypatch):
    secret = PAYMENTS | {"payments/run.sh": f"{HIDDEN_WORD} now\n"}
    first = secret | {"web.md": page("Web", snippet("runbooks/payments/run.sh"))}
    hiding, lacking = gateways(tmp_path, monkeypatch, [first, {"web.md": page("Web")}], secret)
    shutil.rmtree(hiding.runbooks / "payments")

    assert "is missing" in same_answers(hiding, lacking)


def test_an_old_revision_has_no_include_that_was_then_a_hidden_services(repo):
    repo.configure(auth=tokens(outsider=[]), access=ACCESS)
    body = snippet("parts/steps.md")
    old = repo.commit({"web.md": page("Web", body), "../parts/steps.md": page(HIDDEN_WORD, service="payments")})
    repo.commit({"web.md": page("Web again", body), "../parts/steps.md": page("Open to all")})

    assert HIDDEN_WORD in repr(repo.read("web", revision=old))
    assert HIDDEN_WORD not in repr(ask(repo.view("web"), "read_runbook", service="web", revision=old))


def test_hidden_pages_change_neither_the_order_nor_the_strength_of_hits(tmp_path, monkeypatch):
    # Counted over everything, "gauge" would be common and "valve" rare. For the outsider it is the other way round.
    secret = {f"payments/{number}.md": page(f"Page {number}", f"Gauge {HIDDEN_WORD}.") for number in range(30)}
    visible = {
        "web.md": page("Web", "Read the gauge."),
        **{f"db/{name}.md": page(name, "Turn the valve.") for name in ("one", "two", "three")},
    }
    hiding, lacking = gateways(tmp_path, monkeypatch, [visible | secret], secret)

    same_answers(hiding, lacking)

    assert ask(hiding.view("web", "db"), "search_runbooks", query="gauge valve")["results"][0]["service"] == "web"


@pytest.mark.parametrize("glob", ["../secrets/**", "../secrets/", "./../secrets/*.sh", "secrets/**", "../*/key.sh"])
def test_exclude_reaches_outside_the_folder(repo, glob):
    repo.git("remote", "add", "origin", "https://github.com/example/ops.git")
    repo.configure(sources=[{"path": "runbooks", "exclude": glob, "files": "**"}])
    body = f"{snippet('secrets/key.sh')}\n\n{snippet('parts/restart.sh')}\n\n[Key](../secrets/key.sh)"
    repo.commit({"web.md": page("Web", body), "../secrets/key.sh": HIDDEN_WORD, "../parts/restart.sh": "restartctl"})

    reading = repo.read("web")

    assert [included["path"] for included in reading["includes"]] == ["parts/restart.sh"]
    assert "'secrets/key.sh' is under `exclude`" in reading["warnings"][0]
    assert [(link["file"], link["url"]) for link in reading["links"]] == [(None, None)]
    assert repo.read("web", file="secrets/key.sh")["error"] == "unknown_file"

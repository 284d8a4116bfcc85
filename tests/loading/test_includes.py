"""Files that a page includes."""

import json
import unicodedata

import pytest
from support import FORGE_TOKEN, ask, page, tokens, until

STEP = "First take a `zfs snapshot tank@now`.\n"


def included(repo, service="a", **arguments):
    return [(item["path"], item["text"]) for item in repo.read(service, **arguments)["includes"]]


def kinds(repo, *arguments):
    return [found["rule"] for found in repo.findings(*arguments)]


@pytest.mark.parametrize(
    "name, directive, path",
    [
        ("a.md", '--8<-- "parts/safe.md"', "parts/safe.md"),
        ("a.md", "--8<--\nparts/safe.md\n; parts/off.md\n--8<--", "parts/safe.md"),
        ("a.md", '!!! note\n\n    --8<-- "parts/safe.md"', "parts/safe.md"),
        ("a.md", "{% include safe.md level='x' %}", "_includes/safe.md"),
        ("a.md", "{% include_relative ../parts/safe.md %}", "parts/safe.md"),
        ("a.md", '{%\n  include-markdown "../parts/safe.md"\n%}', "parts/safe.md"),
        ("a.md", "{! parts/safe.md !}", "parts/safe.md"),
        ("a.md", "[!INCLUDE [safety](../parts/safe.md)]", "parts/safe.md"),
        ("a.md", '{{% include "parts/safe" %}}', "content/parts/safe.md"),
        ("a.md", '{{< readfile file="/parts/safe.md" >}}', "parts/safe.md"),
        ("a.md", '{{% sql "sql/safe.sql" %}}', "runbooks/sql/safe.sql"),
        ("a.html.md.erb", '<%= partial "parts/safe" %>', "runbooks/parts/_safe.md.erb"),
        ("a.mdx", "import Safe from './_safe.mdx';\n\n<Safe />", "runbooks/_safe.mdx"),
        ("a.mdx", "import Safe from '@site/parts/safe.md'\n\n<Safe name=\"x\" />", "parts/safe.md"),
    ],
)
def test_each_kind_is_served_beside_the_text_and_reported_when_missing(repo, name, directive, path):
    repo.commit({name: page("A", directive), f"../{path}": STEP})
    reading = repo.read("a")
    assert (reading["text"], reading["warnings"]) == (page("A", directive), [])
    assert reading["includes"] == [
        {"path": path, "citation": f"a?file={path}@{repo.git('rev-parse', f'HEAD:{path}')[:12]}", "text": STEP}
    ]
    assert kinds(repo) == []
    repo.write({f"../{path}": None})
    is_certain = 'parts/safe"' not in directive or "partial" in directive
    assert ("broken-include" in kinds(repo)) == is_certain
    assert ("is missing" in " ".join(repo.read("a")["warnings"])) == is_certain


@pytest.mark.parametrize(
    "text",
    [
        'Write `{% include "gone.md" %}` there.',
        '```jinja\n{% include "gone.yaml" %}\n```',
        '<!--\n--8<-- "gone.md"\n-->',
        ';--8<-- "gone.md"',
        '```markdown\n--8<-- "gone.md"\n```',
        "{% raw %}{% include gone.md %}{% endraw %}",
        "{% include note.html content='x' %}",
        '{{</* include "gone.md" */>}}',
        '{{< tab "values.yaml" >}}x{{< /tab >}}',
        "---8<---\nconnection refused\n---8<---",
        "```js\nimport Doc from './gone.md'\n```",
    ],
)
def test_what_only_looks_like_one_is_left_alone(repo, text):
    repo.commit({"a.md": page("A", text)})
    assert (repo.read("a")["warnings"], kinds(repo)) == ([], [])


SCRIPT = "one\n# --8<-- [start:middle]\ntwo\n# --8<-- [end:middle]\nthree\n"


@pytest.mark.parametrize(
    "directive, text",
    [
        ('--8<-- "s.sh:middle"', "two\n"),
        ('--8<-- "s.sh:5"', "three\n"),
        ('--8<-- "s.sh::1,3:3"', "one\ntwo\n"),
        ('{% include "../s.sh" start="start:middle]" end="#" %}', "\ntwo\n"),
    ],
)
def test_a_part_of_a_file(repo, directive, text):
    repo.commit({"a.md": page("A", directive), "../s.sh": SCRIPT})
    assert included(repo) == [("s.sh", text)]


def test_mkdocs_base_path_wins_over_a_file_beside_the_page(repo):
    config = "markdown_extensions:\n  - pymdownx.snippets: {base_path: [shared]}\n  - x: {y: !!python/name:a.b }\n"
    repo.write({"a.md": page("A", '--8<-- "s.sh"'), "s.sh": "near", "../shared/s.sh": "meant"})
    repo.commit({"../mkdocs.yml": config})
    assert included(repo) == [("shared/s.sh", "meant")]


def test_a_section_has_only_its_own_includes_with_those_nested_in_them(repo):
    body = '## One\n\n--8<-- "one.md"\n\n## Two\n\n--8<-- "two.md"'
    repo.commit(
        {"a.md": page("A", body), "../one.md": "1", "../two.md": '--8<-- "x.yaml"', "../x.yaml": "---\nk: v\n---\n"}
    )
    assert included(repo, section="two") == [("two.md", '--8<-- "x.yaml"'), ("x.yaml", "---\nk: v\n---\n")]


@pytest.mark.parametrize("saved", ["\ufeff" + STEP, STEP.replace("\n", "\r\n")])
@pytest.mark.parametrize("form", ["NFC", "NFD"])
def test_bom_line_ends_and_accents_change_nothing(repo, saved, form):
    repo.commit({"a.md": page("A", '--8<-- "sûr.md"'), "../sûr.md": STEP})
    clean = repo.read("a")["includes"]
    repo.commit({"../sûr.md": None, unicodedata.normalize(form, "../sûr.md"): saved})
    assert repo.read("a")["includes"] == clean


@pytest.mark.parametrize(
    "files, words",
    [
        ({"../i.md": '--8<-- "j.md"', "../j.md": '--8<-- "i.md"'}, "includes itself"),
        ({"../i.md": '--8<-- "runbooks/a.md"'}, "includes itself"),
        ({"../i.md": "x" * (2**21 + 1)}, "over 2 MiB"),
        ({"../i.md": "<<<<<<< HEAD\n"}, "conflict"),
        ({"../i.md": "Hi\U000e0072"}, "Hidden text"),
        ({"../i.md": '--8<-- "j.md:gone"', "../j.md": "x"}, "no such part"),
        (
            {f"../{'i' * n}.md": f'--8<-- "{"i" * (n + 1)}.md"\n' * 9 for n in range(1, 10)}
            | {f"../{'i' * 10}.md": "x"},
            "limit of 500",
        ),
        ({f"../{'i' * n}.md": f'--8<-- "{"i" * (n + 1)}.md"' for n in range(1, 14)}, "10 includes deep"),
    ],
)
def test_one_that_cannot_be_served_is_named_and_the_page_is_still_read(repo, files, words):
    repo.commit({"a.md": page("A", '--8<-- "i.md"')} | files)
    assert words in " ".join(repo.read("a")["warnings"])
    assert set(kinds(repo)) == {"broken-include"}


@pytest.mark.parametrize(
    "path, words",
    [
        (".env", "hidden"),
        ("local/x.txt", "ignored"),
        ("runbooks/drafts/x.txt", "exclude"),
        ("../outside.txt", "outside"),
        ("link.txt", "outside"),
        ("to-env.txt", "hidden"),
        ("runbooks/old.md", "retired"),
        ("https://example.com/x.md", "another site"),
    ],
)
def test_bounds(repo, path, words):
    repo.configure(sources=[{"path": "runbooks", "exclude": "drafts/**"}])
    secrets = dict.fromkeys(["../.env", "../local/x.txt", "drafts/x.txt", "../../outside.txt"], "SECRET")
    repo.write({"a.md": page("A", f'--8<-- "{path}"'), "old.md": page("SECRET", status="retired"), **secrets})
    repo.write({"../.gitignore": "local/"})
    (repo.root / "link.txt").symlink_to("../outside.txt")
    (repo.root / "to-env.txt").symlink_to(".env")
    repo.commit()
    answers = [repo.read("a"), repo.read("a", file=path), repo.ask("search_runbooks", query="secret")["results"]]
    assert "SECRET" not in json.dumps(answers)
    assert words in answers[0]["warnings"][0]
    assert answers[1]["error"] == "unknown_file"
    assert kinds(repo) == ["include-not-served"]


def test_a_credential_is_masked_and_reported(repo):
    repo.commit({"a.md": page("A", '--8<-- "s.sh"'), "../s.sh": f"login {FORGE_TOKEN}\n"})
    assert included(repo) == [("s.sh", "login REDACTED_CREDENTIAL\n")]
    assert "masked" in repo.read("a")["warnings"][0]
    assert kinds(repo) == ["credential"]


def test_a_long_one_is_cut_short_and_can_be_read_in_pages(repo):
    text = "".join(f"echo {n}\n" for n in range(5000))
    repo.commit({"a.md": page("A", '--8<-- "s.sh"'), "../s.sh": text})
    assert "cut short: s.sh" in repo.read("a")["warnings"][0]
    pages = [repo.read("a", file="s.sh")]
    while pages[-1]["next_cursor"]:
        pages.append(repo.read("a", file="s.sh", cursor=pages[-1]["next_cursor"]))
    assert len(pages) == 3
    assert "".join(reading["text"] for reading in pages) == text


@pytest.fixture
def pods(repo):
    body = '## Look\n\nCalmly.\n\n## Fix\n\n```sh\n--8<-- "scripts/pods.sh"\n```'
    repo.first = repo.commit({"pods.md": page("Pods", body), "../scripts/pods.sh": "kubectl get pods -n <namespace>\n"})
    return repo


def test_its_words_are_searched(pods):
    [hit] = pods.ask("search_runbooks", query="namespace")["results"]
    assert (hit["service"], hit["section"]) == ("pods", "fix")


def test_an_edit_reloads_and_is_called_unreviewed(pods, live):
    running = live(pods)
    pods.write({"../scripts/pods.sh": "kubectl evict\n"})
    until(lambda: running(service="pods")["includes"][0]["text"] == "kubectl evict\n")
    assert "unreviewed" in running(service="pods")["warnings"][0]
    assert running("search_runbooks", query="evict")["results"]


def test_its_commands_and_quotes_verify_as_the_pages(pods):
    def verified(section):
        citation = pods.read("pods", section=section)["citation"]
        return pods.ask("verify_citation", citation=citation, quote="get pods", command="kubectl get pods -n shop")

    assert (verified("fix")["quote_found"], verified("fix")["command_found"]) == (True, True)
    assert (
        verified("fix")["command"].items()
        >= {
            "written": "kubectl get pods -n <namespace>",
            "section": "fix",
            "values": {"<namespace>": "shop"},
            "destructive": False,
        }.items()
    )
    assert (verified("look")["quote_found"], verified("look")["command_found"]) == (False, False)


def test_verify_fails_for_a_command_with_another_flag(pods):
    citation = pods.read("pods")["citation"]
    assert pods.cli("verify", citation, "--command", "kubectl get pods -n shop").exit_code == 0
    result = pods.cli("verify", citation, "--command", "kubectl get pods -n shop --force")
    assert result.exit_code == 1
    assert "nearest: kubectl get pods -n <namespace>" in result.stdout


def test_its_citation_outlives_changes(pods):
    reading = pods.read("pods")
    [cited] = reading["includes"]
    assert pods.verify(cited["citation"])["status"] == "current"
    assert pods.verify(reading["citation"])["warnings"] == []
    pods.write({"../scripts/pods.sh": "kubectl delete pods --all\n"})
    assert pods.verify(cited["citation"])["status"] == "current"

    pods.commit()
    checked = pods.verify(cited["citation"])
    assert (checked["status"], checked["text"]) == ("superseded", cited["text"])
    assert checked["current_citation"] == pods.read("pods")["includes"][0]["citation"]
    assert cited["text"] in pods.cli("show", cited["citation"]).stdout
    assert "scripts/pods.sh has changed since" in pods.verify(reading["citation"])["warnings"][0]
    assert pods.verify(cited["citation"][:-12] + "0" * 12)["error"] == "unknown_revision"

    pods.write({"pods.md": page("Pods")})
    assert pods.verify(cited["citation"])["status"] == "superseded"
    pods.commit()
    assert pods.verify(cited["citation"])["status"] == "withdrawn"
    assert pods.read("pods", revision=pods.first)["includes"] == [cited]


def test_both_diffs_show_its_commands(pods):
    pods.write({"../scripts/pods.sh": "kubectl delete pods --all\n"})
    [change] = json.loads(pods.cli("diff", "--base", "main", "--format", "json").stdout)["changes"]
    assert (change["id"], change["sections"]) == ("pods", [{"anchor": "fix", "change": "modified"}])
    assert change["commands"]["destructive"] == ["kubectl delete pods --all"]
    pods.commit({"pods.md": pods.read("pods")["text"].replace("Calmly", "Quickly")})
    assert pods.ask("diff_runbook", service="pods", from_revision=pods.first)["commands"] == change["commands"]


def test_its_headings_do_not_renumber_the_pages(repo):
    repo.commit(
        {"a.md": page("A", '## One\n\n--8<-- "i.md"\n\n## Fix\n\n`rm -rf /a`'), "../i.md": "## Fix\n\n`rm -rf /i`\n"}
    )
    citation = repo.read("a", section="fix")["citation"]
    found = [
        repo.ask("verify_citation", citation=citation, command=f"rm -rf /{name}")["command_found"] for name in "ai"
    ]
    assert found == [True, False]


def test_a_remote_source_has_them_too(pods, tmp_path):
    user = type(pods)(tmp_path / "user")
    user.configure(sources=[{"git": pods.root.as_uri(), "path": "runbooks"}])
    assert json.loads(user.cli("show", "pods", "--json").stdout)["includes"] == pods.read("pods")["includes"]


def test_a_hidden_services_files_look_missing(tmp_path, monkeypatch, repo):
    access = [{"services": "web", "groups": "all"}, {"services": "payments", "groups": "money"}]
    repo.configure(auth=tokens(all=["all"]), access=access)
    names = ["payments/keys.md", "payments/rotate.sh", "payments/deep/x.sql", "payments.sh"]
    body = "\n\n".join(f'--8<-- "runbooks/{name}"\n\n[x]({name})' for name in [*names, "shared/open.sh"])
    repo.git("remote", "add", "origin", "https://github.com/acme/ops")
    repo.commit({"web.md": page("Web", body), "shared/open.sh": "echo open\n"})
    citation = repo.read("web")["citation"]

    def answers():
        view = repo.view("web")
        found = [
            ask(view, "read_runbook", service="web"),
            ask(view, "search_runbooks", query="zanzibar echo"),
            ask(view, "verify_citation", citation=citation, quote="zanzibar", command="rm zanzibar"),
        ]
        for name in names:
            found.append(ask(view, "read_runbook", service="web", file=f"runbooks/{name}"))
            found.append(ask(view, "verify_citation", citation=f"web?file=runbooks/{name}@{'0' * 12}"))
        return found

    lacking = answers()
    repo.write(dict.fromkeys(names, "rm zanzibar\n"))
    assert answers() == lacking
    assert [item["path"] for item in lacking[0]["includes"]] == ["runbooks/shared/open.sh"]
    assert len(ask(repo.view("web", "payments"), "read_runbook", service="web")["includes"]) == 5


def test_its_citation_follows_a_renamed_runbook_and_ends_with_a_deleted_one(pods):
    [cited] = pods.read("pods")["includes"]
    pods.move("pods.md", "workers.md")
    pods.commit({"other.md": page("Other")})
    checked = pods.verify(cited["citation"])
    assert (checked["status"], checked["current_citation"]) == ("current", "workers" + cited["citation"][4:])
    commit = pods.commit({"workers.md": None})
    checked = pods.verify(cited["citation"])
    assert (checked["status"], checked["commit"], checked["text"]) == ("withdrawn", commit, None)
    assert pods.verify("never" + cited["citation"][4:])["error"] == "unknown_service"


@pytest.mark.parametrize(
    "name, text", [("i.md", "Then run `rm -rf /cache`.\n"), ("i.sh", "# Then run\nrm -rf /cache\n")]
)
def test_its_own_citation_checks_quotes_and_commands(repo, name, text):
    repo.commit({"a.md": page("A", f'Run `ls -l /`.\n\n--8<-- "{name}"', status="draft"), f"../{name}": text})
    citation = repo.read("a")["includes"][0]["citation"]
    own = repo.ask("verify_citation", citation=citation, quote="Then run", command="rm -rf /cache")
    assert (own["quote_found"], own["command_found"], own["command"]["destructive"]) == (True, True, True)
    assert "draft" in own["warnings"][0]
    the_pages = repo.ask("verify_citation", citation=citation, quote="Run `ls", command="ls -l /")
    assert (the_pages["quote_found"], the_pages["command_found"]) == (False, False)


@pytest.mark.parametrize(
    "path, visible, is_served",
    [
        ("runbooks/vault/unseal.sh", ["web"], False),
        ("runbooks/vault/unseal.sh", ["web", "v-*"], True),
        ("runbooks/vault/drafts/x.sh", ["web", "v-*"], False),
    ],
)
def test_a_file_of_another_source_goes_by_that_sources_rules(repo, path, visible, is_served):
    inner = {"name": "vault", "path": "runbooks/vault", "prefix": "v-", "exclude": "drafts"}
    repo.configure(sources=[{"path": "docs"}, {"name": "outer", "path": "runbooks", "exclude": "vault"}, inner])
    repo.write({"../docs/web.md": page("Web", f'--8<-- "{path}"'), "x.md": page("X"), "vault/keys.md": page("Keys")})
    repo.commit({f"../{path}": "vault operator unseal\n"})
    assert bool(ask(repo.view(*visible), "read_runbook", service="web")["includes"]) == is_served


def test_an_alert_finds_a_heading_that_only_an_include_has(repo):
    body = '## Network\n\nWait.\n\n## Storage\n\n--8<-- "disk.md"\n\n```sh\n--8<-- "s.sh"\n```'
    repo.commit({"a.md": page("A", body), "../disk.md": "### DiskFull\n\nGrow it.\n", "../s.sh": "# CacheCold\nls\n"})
    found = repo.ask("find_runbook_for_alert", alert="DiskFull")
    assert [(match["section"], match["matched_by"]) for match in found["matches"]] == [("storage", "heading")]
    assert "Grow it." in found["reading"]["includes"][0]["text"]
    assert repo.ask("find_runbook_for_alert", alert="CacheCold")["error"] == "no_runbook_for_alert"


def test_an_included_runbook_answers_for_its_own_heading(repo):
    repo.commit({"a.md": page("A", '--8<-- "runbooks/disk.md"'), "disk.md": page("Disk", "## DiskFull\n\nGrow it.")})
    assert [match["service"] for match in repo.ask("find_runbook_for_alert", alert="DiskFull")["matches"]] == ["disk"]


def test_its_citation_ends_with_a_retired_runbook_or_when_it_is_dropped(pods):
    [cited] = pods.read("pods")["includes"]
    text = pods.read("pods")["text"]
    pods.commit({"pods.md": page("Pods", text, status="retired", replaced_by="other"), "other.md": page("Other")})
    checked = pods.verify(cited["citation"])
    assert (checked["status"], checked["replaced_by"]) == ("withdrawn", "other")
    assert "runbook was retired" in checked["message"]
    pods.commit({"pods.md": page("Pods")})
    checked = pods.verify(cited["citation"])
    assert checked["replaced_by"] == "pods"
    assert "file was dropped from its runbook," in checked["message"]
    assert pods.verify(cited["citation"].replace("pods.sh", "never.sh"))["error"] == "unknown_file"


def test_an_include_that_names_its_service_is_hidden_with_it(repo):
    repo.configure(sources=[{"path": "runbooks", "prefix": "p-"}])
    repo.commit({"web.md": page("Web", '--8<-- "keys.md"'), "../keys.md": page("Keys", service="Vault")})
    assert ask(repo.view("p-web"), "read_runbook", service="p-web")["includes"] == []
    assert ask(repo.view("p-web", "p-vault"), "read_runbook", service="p-web")["includes"]


@pytest.mark.parametrize("visible, is_served", [(["web"], False), (["web", "v-keys"], True)])
def test_a_loose_file_of_another_source_takes_one_of_its_services(repo, visible, is_served):
    repo.configure(sources=[{"path": "runbooks"}, {"name": "vault", "path": "vault", "prefix": "v-"}])
    repo.write({"web.md": page("Web", '--8<-- "vault/unseal.sh"'), "../vault/unseal.sh": "unseal\n"})
    repo.commit({"../vault/keys.md": page("Keys"), "../vault/seals.md": page("Seals")})
    assert bool(ask(repo.view(*visible), "read_runbook", service="web")["includes"]) == is_served


@pytest.mark.parametrize(
    "included, section",
    [("Wake the owner.\n", "a miss"), ('### Alert Name: "DiskFull"\n\nGrow it.\n', "storage"), (None, None)],
    ids=["another text", "its heading", "unreadable"],
)
def test_an_alerts_link_to_a_section_that_a_shared_page_lacks(repo, included, section):
    repo.write({"alerts.md": page("Alerts", '## CacheCold\n\nWarm it.\n\n## Storage\n\n--8<-- "shared.md"')})
    repo.commit({"../shared.md": included} if included else {})
    found = repo.ask("find_runbook_for_alert", alert="DiskFull", runbook_url="runbooks/alerts.md#DiskFull")
    if section == "a miss":
        assert found["error"] == "no_runbook_for_alert"
    else:
        assert [(match["section"], match["matched_by"]) for match in found["matches"]] == [(section, "runbook_url")]

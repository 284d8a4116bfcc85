"""`init`, on the layouts that repositories really have."""

import json
import os

import pytest
import yaml
from support import Folder, linked, page, rules, run_cli

CODE = {f"src/module{number}.py": "" for number in range(9)}
MKDOCS = {"mkdocs.yml": "site_name: Shop"}
SPHINX = {"docs/source/conf.py": "project = 'Shop'\nextensions = ['myst_parser']\nhtml_theme = 'alabaster'"}


class Project(Folder):
    """With no configuration and no `runbooks/`. Paths are from its root."""

    def __init__(self, root):
        super().__init__(root)
        self.config.unlink()
        self.runbooks.rmdir()
        self.runbooks = self.root

    def set_up(self, files, *options):
        self.commit(files)
        result = run_cli("init", *options)
        assert result.exit_code == 0, result.output
        return result.stdout

    def declined(self, files):
        self.commit(files)
        result = run_cli("init")
        assert result.exit_code == 2, result.output
        assert not self.config.exists()
        return result.stderr

    @property
    def served(self):
        return sorted(entry.path for entry in self.view().catalog.served)

    @property
    def settings(self):
        return yaml.safe_load(self.config.read_text())

    @property
    def paths(self):
        return [source["path"] for source in self.settings["sources"]]

    def runbook_for(self, alert):
        return json.loads(run_cli("alert", alert, "--json").stdout)["matches"][0]["path"]


@pytest.fixture
def project(tmp_path, monkeypatch):
    made = Project(tmp_path / "shop").init()
    monkeypatch.chdir(made.root)
    return made


def plain(*paths):
    return {path: page("A page") for path in paths}


def numbered(folder, count):
    return plain(*(f"{folder}/page{number}.md" for number in range(count)))


def test_it_says_what_it_found_and_what_comes_next(project):
    alerts = rules(linked("DiskFull", "https://example.com/runbooks/db/disk"), {"alert": "Lag"})
    said = project.set_up(plain("docs/runbooks/db/disk.md", "docs/runbooks/web.md", "docs/api.md") | {"a.yaml": alerts})
    assert "2 runbooks, in docs/runbooks" in said
    assert "2 alerts, in a.yaml: 1 with a runbook" in said
    assert "not taken for runbooks: docs/api.md (1 page)" in said
    assert "runbook-gateway connect" in said
    assert project.runbook_for("DiskFull") == "docs/runbooks/db/disk.md"


@pytest.mark.parametrize(
    "files, expected",
    [
        (plain("ops/Playbooks/a.md", "docs/a.md", "docs/b.md"), ["ops/Playbooks"]),
        (plain("TSG/a.md", "team/sops/b.md", "docs/a.md"), ["TSG", "team/sops"]),
        (plain("RUNBOOK.md", "README.md", "docs/api.md"), ["RUNBOOK.md"]),
        (plain("runbooks/README.md", "docs/api.md"), ["runbooks"]),
        (plain("runbooks/a.md") | {"runbooks/fix.sh": "", "runbooks/a.png": "", "runbooks/b.pdf": ""}, ["runbooks"]),
        (plain(".github/runbooks/a.md", ".github/ISSUE_TEMPLATE/runbook.md"), [".github/runbooks"]),
        (plain("runbooks/a.md", "tests/runbooks/a.md", "vendor/x/runbooks/a.md"), ["runbooks"]),
        (plain(".github/runbooks/a.md", "runbooks/b.md") | {"_config.yml": ""}, [".", ".github/runbooks"]),
        (plain("runbooks/a.md", "scripts/templates/runbook.md"), ["runbooks"]),
        (plain("runbooks/a.md", "build/runbooks/a.md") | {".gitignore": "build/"}, ["runbooks"]),
        (plain("runbooks/a.md", "docs/a.md") | MKDOCS, ["runbooks"]),
        (plain("docs/db/RUNBOOK.md", "docs/a.md") | MKDOCS, ["docs"]),
        (plain("runbooks/docs/a.md", "runbooks/README.md") | {"runbooks/mkdocs.yml": ""}, ["runbooks/docs"]),
        (plain("docs/runbooks/a.md", "api/docs/a.md") | MKDOCS | {"api/mkdocs.yml": ""}, ["docs"]),
    ],
)
def test_it_takes_what_is_certain(project, files, expected):
    project.set_up(files | CODE)
    assert project.paths == expected
    assert project.ids()


@pytest.mark.parametrize(
    "files, expected",
    [
        (plain("docs/a.md") | numbered("design", 3) | MKDOCS | CODE, "docs"),
        (plain("docs/a.md", "playbooks/README.md") | {"playbooks/site.yml": "- hosts: all"} | MKDOCS | CODE, "docs"),
        (plain("docs/a.md", "examples/shop/docs/a.md") | MKDOCS | {"examples/shop/mkdocs.yml": ""} | CODE, "docs"),
        (plain("docs/a.md", "README.md") | MKDOCS | {"_config.yml": "theme: minima"} | CODE, "docs"),
        (plain("notes/a.md", "notes/b.md", "README.md", "CHANGELOG.md") | {"LICENSE": "", "Makefile": ""}, "notes"),
        (plain("Home.md", "Failover.md", "db/Restore.md"), "."),
        (plain("db/README.md", "web/README.md") | {"db/graph.png": ""}, "."),
    ],
)
def test_with_nothing_certain_it_takes_the_one_manual(project, files, expected):
    project.set_up(files)
    assert project.paths == [expected]


@pytest.mark.parametrize(
    "files, candidates",
    [
        (plain("ops/a.md") | numbered("docs", 2) | CODE, ["docs (2 pages)", "ops/a.md (1 page)"]),
        (numbered("docs/alert-runbooks", 2) | numbered("docs", 3) | CODE, ["docs/alert-runbooks (2 pages)"]),
        (numbered("src/runbooks", 2) | {f"src/runbooks/{n}.py": "" for n in "abc"}, ["src/runbooks (2 pages)"]),
        (plain("runbooks/db/README.md") | {"runbooks/db/fix.sh": ""}, ["runbooks/db/README.md (1 page)"]),
        (
            numbered("manual", 12) | plain("docs/index.md") | MKDOCS | {f"src/{n}.py": "" for n in range(20)},
            ["manual (12 pages)", "docs/index.md (1 page)"],
        ),
        (numbered("tests/runbooks", 2) | CODE, ["tests/runbooks (2 pages)"]),
        (
            numbered("docs", 2) | numbered("api/docs", 3) | MKDOCS | {"api/mkdocs.yml": ""},
            ["api/docs (3 pages)", "docs (2 pages)"],
        ),
        (numbered("docs", 2) | numbered("ops", 9) | MKDOCS, ["ops (9 pages)", "docs (2 pages)"]),
    ],
)
def test_otherwise_it_lists_the_candidates(project, files, candidates):
    said = [line.strip() for line in project.declined(files).splitlines()]
    assert [line for line in said if line in candidates] == candidates


def test_a_word_in_two_file_names_does_not_make_them_the_runbooks(project):
    files = plain("deploy-playbook.md", "playbook-variables.md", *(f"page{number}.md" for number in range(9)))
    project.set_up(files)
    assert project.served == sorted(files)


def test_stubs_of_a_manual_that_has_moved_are_named_and_not_taken(project):
    manual = plain("docs/source/failover.md", "docs/source/dns.md")
    stubs = {f"old_docs/{name}.md": page("Moved", "This has moved.") for name in ("failover", "dns", "tls")}
    said = project.set_up(manual | stubs | SPHINX | {"old_docs/_config.yml": "theme: minima"} | CODE)
    assert project.served == sorted(manual)
    assert "Old copies, left out: old_docs" in said


def test_charts_do_not_stand_in_for_a_manual_in_another_format(project):
    files = {f"docs/source/{name}.rst": "Steps" for name in ("index", "alerts", "backups")} | SPHINX
    for chart in ("loki", "vector", "valkey"):
        files |= plain(f"charts/{chart}/README.md", f"charts/{chart}/changelog/1.0.md")
        files[f"charts/{chart}/values.yaml"] = rules({"alert": f"{chart}Down"})
    assert "3 pages in formats that are not served (.rst): docs/source (3 pages)" in project.declined(files)


@pytest.mark.parametrize(
    "site",
    [
        MKDOCS,
        {"docs/SUMMARY.md": "- [A](guide/runbooks/a.md)\n- [B](sre/b.md)\n- [C](<alerts/c.md>)\n- [D](sre/d.md#x)"},
    ],
)
def test_a_runbooks_folder_brings_its_whole_site(project, site):
    manual = plain("docs/guide/runbooks/a.md", "docs/sre/b.md", "docs/alerts/c.md", "docs/sre/d.md")
    project.set_up(manual | site | CODE)
    assert project.paths == ["docs"]
    assert set(manual) <= set(project.served)


def test_a_site_inside_another_is_a_chapter_of_it(project):
    files = plain("docs/intro.md", "docs/db/docs/RUNBOOK.md", "docs/web/docs/restart.md")
    project.set_up(files | MKDOCS | {"docs/db/mkdocs.yml": "", "docs/web/mkdocs.yml": ""} | CODE)
    assert project.served == sorted(files)


def test_a_summary_that_lists_nothing_makes_no_site(project):
    project.set_up(plain("docs/runbooks/a.md", "docs/api.md", "docs/SUMMARY.md") | CODE)
    assert project.paths == ["docs/runbooks"]


def test_a_repository_that_is_called_runbooks_is_taken_whole(tmp_path, monkeypatch):
    project = Project(tmp_path / "ops-runbooks").init()
    monkeypatch.chdir(project.root)
    project.set_up(plain("sops/a.md", "db/disk.md"))
    assert project.ids() == ["db/disk", "sops/a"]


def test_a_repository_of_nothing_but_runbooks_is_served_without_its_boilerplate(project):
    project.set_up(plain("db/disk.md", "web/slow.md", "template.md", "dns.md", "README.md", "CONTRIBUTING.md"))
    assert project.ids() == ["db/disk", "dns", "web/slow"]


@pytest.mark.parametrize("old", ["docs/archives", "docs/db/_OLD", "docs/old-runbooks", "docs/site_deprecated-2019"])
def test_an_old_copy_inside_the_manual_is_left_out_and_named(project, old):
    current = plain("docs/db/disk.md", "docs/archive-service/down.md", "docs/legacy/down.md")
    said = project.set_up(current | plain(f"{old}/disk.md") | MKDOCS)
    assert project.served == sorted(current)
    assert f"Old copies, left out: {old}\n" in said


def test_an_old_copy_can_be_asked_for(project):
    said = project.set_up(plain("old_docs/a.md"), "--runbooks", "old_docs")
    assert project.ids() == ["a"]
    assert "left out" not in said


@pytest.mark.parametrize(
    "folders, kept",
    [
        (["docs/v1.9", "docs/v1.10", "docs/v1.2"], ["docs/v1.10"]),
        (["docs/1.x", "docs/2.x", "docs/main"], ["docs/main"]),
        (["docs", "docs/version-3"], ["docs"]),
        (["docs/runbooks/v14", "docs/runbooks/v15"], ["docs/runbooks/v14", "docs/runbooks/v15"]),
    ],
)
def test_of_a_manuals_versions_it_takes_the_newest(project, folders, kept):
    project.set_up(plain(*(f"{folder}/{name}.md" for folder in folders for name in "ab")) | MKDOCS)
    assert project.served == [f"{folder}/{name}.md" for folder in kept for name in "ab"]


def test_each_releases_upgrade_notes_are_no_copy_of_the_manual(project):
    files = numbered("docs", 9) | plain("docs/upgrade/v1/index.md", "docs/upgrade/v2/index.md")
    project.set_up(files | MKDOCS)
    assert project.served == sorted(files)


def test_a_sites_own_copies_are_left_out(project):
    files = plain("docs/runbooks/a.md", "versioned_docs/version-1/runbooks/a.md", "i18n/fr/x/current/runbooks/a.md")
    said = project.set_up(files | {"docusaurus.config.js": "export default {}"})
    assert project.served == ["docs/runbooks/a.md"]
    assert "left out: i18n, versioned_docs" in said


def test_a_sites_includes_are_no_pages_but_can_still_be_included(project):
    files = {"db/disk.md": page("Disk", "{% include note.md %}"), "_includes/note.md": "Tell the team."}
    project.set_up(files | plain("_site/db/disk.md") | {"_config.yml": "title: Shop"})
    assert project.served == ["db/disk.md"]
    assert project.read("db", file="_includes/note.md")["text"] == "Tell the team."


@pytest.mark.parametrize("settings", ["manual/.vitepress/config.ts", "manual/.order"])
def test_a_site_whose_settings_are_hidden(project, settings):
    project.set_up(plain("manual/a.md", "design/a.md") | {settings: ""} | CODE)
    assert project.paths == ["manual"]


def test_it_counts_the_pages_that_it_cannot_serve(project):
    said = project.set_up(plain("runbooks/a.md") | {"runbooks/b.rst": "x", "runbooks/c.qmd": "x", "README.rst": "x"})
    assert "2 pages in formats that are not served (.qmd, .rst): runbooks (2 pages)" in said


@pytest.mark.parametrize(
    "link", ["https://wiki.example.com/kb/db/disk-full/", "https://example.com/disk-full", "https://x.org/a/disk-full"]
)
def test_a_linked_page_brings_its_manual(project, link):
    files = plain("kb/db/disk-full.md", "kb/web/slow.md", "docs/a.md")
    project.set_up(files | {"alerts.yml": rules(linked("DiskFull", link))} | CODE)
    assert project.paths == ["kb"]


def test_a_linked_page_among_code_comes_alone(project):
    alerts = rules(linked("DiskFull", "https://git.example.com/shop/blob/main/src/README.md#disk"))
    project.set_up({"src/README.md": page("Shop", "## Disk\n\nFree it."), "a.yml": alerts} | plain("docs/a.md") | CODE)
    assert project.paths == ["src/README.md"]


def test_a_link_to_another_projects_manual_chooses_nothing(project):
    alerts = rules(linked("EtcdSlow", "https://etcd.example.org/op-guide/maintenance/"))
    project.declined(plain("notes/maintenance.md") | {"alerts.yml": alerts} | CODE)


def test_several_places_are_all_served_though_their_pages_share_names(project):
    project.set_up(plain("apps/db/runbooks/restart.md", "apps/web/docs/runbooks/restart.md", "apps/dns/RUNBOOK.md"))
    assert project.ids() == ["db-restart", "runbook", "web-restart"]


def monorepo(count, top="services/"):
    files = {}
    for number in range(count):
        files |= plain(f"{top}s{number}/docs/runbooks/restart.md", f"{top}s{number}/docs/api.md")
        files |= plain(f"{top}t{number}/RUNBOOK.md", f"{top}t{number}/README.md") | {f"{top}t{number}/main.py": ""}
    return files


@pytest.mark.parametrize("top, path", [("services/", "services"), ("", ".")])
def test_a_monorepo_gets_one_source_with_a_service_for_each_folder(project, top, path):
    project.set_up(monorepo(20, top))
    assert project.settings["sources"] == [{"path": path, "pages": ["/*/RUNBOOK.md", "/*/docs/runbooks"]}]
    assert len(project.served) == 40
    assert project.read("s7")["provenance"]["path"] == f"{top}s7/docs/runbooks/restart.md"
    project.commit(plain(f"{top}new/RUNBOOK.md"))
    assert project.read("new")["provenance"]["path"] == f"{top}new/RUNBOOK.md"


def test_a_monorepos_globs_bring_no_other_page(project):
    others = plain("services/tests/RUNBOOK.md", "services/s1/docs/runbooks/archive/a.md")
    apart = plain("runbooks/dns.md", "services/s1/.runbooks/a.md", "services/[x]/RUNBOOK.md")
    project.set_up(monorepo(5) | others | apart)
    assert project.paths == ["runbooks", "services", "services/s1/.runbooks"]
    assert set(project.served) == {path for path in monorepo(5) | apart if "runbook" in path.lower()}


def test_a_monorepos_runbooks_keep_their_includes_and_links(project):
    body = '--8<-- "services/t1/main.py"\n\nSee [the README](README.md) and [t2](../t2/RUNBOOK.md).'
    project.set_up(monorepo(5) | {"services/t1/RUNBOOK.md": page("T", body), "services/t1/main.py": "print()"})
    assert project.findings() == []
    assert project.read("t1", file="services/t1/main.py")["text"] == "print()"


def test_services_stay_apart_where_alerts_need_their_sites_addresses(project):
    files = {"alerts.yml": rules(linked("DiskFull", "https://s3.example.com/runbooks/restart/"))}
    for number in range(6):
        files[f"services/s{number}/mkdocs.yml"] = f"site_url: https://s{number}.example.com"
    project.set_up(monorepo(6) | files)
    assert project.runbook_for("DiskFull") == "services/s3/docs/runbooks/restart.md"


DOCUSAURUS = """export default {
  // url: 'https://old.example.com',
  url: 'https://example.com', baseUrl: '/ops/',
  presets: [['classic', {docs: {path: 'manual', versions: {}, routeBasePath: '/'}, blog: {path: 'blog'}}]],
}"""


@pytest.mark.parametrize(
    "files, folder",
    [
        ({"mkdocs.yml": "site_url: https://example.com/ops/\nx: !!python/name:a.b"}, "docs/runbooks"),
        ({"site/mkdocs.yml": "site_url: 'https://example.com/ops'\ndocs_dir: ../pages"}, "pages/runbooks"),
        ({"hugo.toml": "baseURL = 'https://example.com/ops/'"}, "content/runbooks"),
        ({"web/config/_default/config.yaml": "baseurl: https://example.com/ops"}, "web/content/en/runbooks"),
        ({"web/docusaurus.config.ts": DOCUSAURUS}, "web/manual/02-runbooks"),
        ({"config/tech-docs.yml": "host: example.com/ops"}, "source/runbooks"),
        ({"docs/_config.yml": "url: https://example.com\nbaseurl: /ops"}, "docs/_runbooks"),
        ({"_config.yml": "baseurl: /ops", "CNAME": "example.com\n"}, "runbooks"),
    ],
)
def test_a_docs_sites_address(project, files, folder):
    project.set_up(files | plain(f"{folder}/db.md"), "--runbooks", folder)
    assert project.settings["sources"] == [{"path": folder, "site_url": "https://example.com/ops/runbooks"}]


@pytest.mark.parametrize("url", ["/", "http://localhost:1313/", "https://me:secret@example.com", "!ENV URL", "[a"])
def test_an_address_that_is_no_use_is_left_out(project, url):
    project.set_up({"mkdocs.yml": f"site_url: {url}"} | plain("docs/db.md"))
    assert project.settings["sources"] == [{"path": "docs"}]


def test_an_address_that_would_break_the_alerts_links_is_left_out(project):
    alerts = rules(linked("DiskFull", "https://new.example.com/db/disk/"))
    project.set_up({"mkdocs.yml": "site_url: https://old.example.com", "a.yml": alerts} | plain("docs/db/disk.md"))
    assert project.runbook_for("DiskFull") == "docs/db/disk.md"


def test_vendored_folders_and_absent_submodules_are_excluded(project):
    project.commit(plain("runbooks/a.md", "runbooks/db/node_modules/x/guide.md"))
    project.git("update-index", "--add", "--cacheinfo", f"160000,{'1' * 40},runbooks/[old] shared")
    (project.root / "runbooks/[old] shared").mkdir()
    project.set_up({})
    listing = project.ask("list_runbooks")
    assert [row["service"] for row in listing["runbooks"]] == ["a"]
    assert not listing["partial"]


def test_rules_in_every_form(project):
    grafana = {"groups": [{"rules": [{"uid": "1", "title": "InGrafana", "condition": "A", "data": []}]}]}
    reply = {"data": {"groups": [{"rules": [{"type": "alerting", "name": "InReply", "query": "up"}]}]}}
    files = {
        "prometheus/rules/a.yml": rules({"alert": "InFileA"}),
        "prometheus/rules/b.rules": rules({"alert": "InFileB"}),
        "k8s/rule.yaml": yaml.safe_dump({"spec": yaml.safe_load(rules({"alert": "InManifest"}))}),
        "k8s/map.yaml": yaml.safe_dump({"kind": "ConfigMap", "data": {"a.yml": rules({"alert": "InConfigMap"})}}),
        "k8s/role.yaml": "kind: Role\nrules: [{verbs: [get]}]",
        "chart/values.yaml": "prometheusRule:\n  rules:\n    - {alert: InValues, expr: up}",
        "chart/templates/rule.yaml": "{{- if .Values.on }}\n- alert: InTemplate\n  expr: up\n{{- end }}",
        "grafana.yaml": yaml.safe_dump(grafana),
        "saved.json": json.dumps(reply),
        "tests/rules.yaml": rules({"alert": "InTest"}),
        "vendor/rules.yaml": rules({"alert": "InVendor"}),
    }
    said = project.set_up(files | plain("runbooks/a.md"))
    catalog = project.view().catalog
    forms = ["configmap", "filea", "fileb", "grafana", "manifest", "reply", "values"]
    assert sorted(catalog.alert_rules) == [f"in{form}" for form in forms]
    assert not any(file.problem for file in catalog.alert_rule_files)
    assert "prometheus/rules/" in project.settings["alert_rules"]
    assert "rendered before they can be read: chart/templates/rule.yaml" in said


def test_the_key_that_names_owners(project):
    project.set_up({"runbooks/a.md": page("A", owner_slack="#db")})
    assert project.read("a")["owner"] == "#db"


def test_linked_scripts_are_only_suggested(project):
    body = "Run [this](../bin/fix.sh), not [that](../bin/gone.sh) or [this](../.env)."
    project.set_up({"runbooks/a.md": page("A", body), "bin/fix.sh": "echo fixed", "bin/other.sh": "", ".env": "x"})
    assert "error" in project.read("a", file="bin/fix.sh")
    project.config.write_text(project.config.read_text().replace("# files:", "files:"))
    assert project.settings["sources"][0]["files"] == ["/bin/fix.sh"]
    assert project.read("a", file="bin/fix.sh")["text"] == "echo fixed"


@pytest.mark.parametrize("name", ["no", "1.10", "null", "a: b #c", "~", "*x [y]", 'it\'s "é"', "a\u2028auth: none"])
def test_names_stay_text(project, name):
    project.set_up(plain(f"{name}/a.md", f"{name}/b.md") | {f"{name}/rules.yml": rules({"alert": "A"})})
    assert project.settings.keys() == {"sources", "alert_rules"}
    assert project.ids() == ["a", "b"]
    assert list(project.view().catalog.alert_rules) == ["a"]


def test_where_it_cannot_choose_it_says_what_it_saw_and_takes_an_answer(project):
    assert "--runbooks PATH" in project.declined(plain("red/a.md", "red/b.md", "my blue/c.md") | CODE)
    project.set_up({}, "--runbooks", "my blue")
    assert project.ids() == ["c"]


def test_where_it_finds_nothing_it_says_what_it_saw(project):
    assert "ops/failover.rst" in project.declined(plain("README.md") | {"ops/failover.rst": "x"})


def test_a_given_folder_with_no_pages_writes_nothing(project):
    project.commit(CODE)
    assert "No runbooks in" in run_cli("init", "--runbooks", "src").stderr
    assert not project.config.exists()


def test_it_never_overwrites(project):
    project.commit(plain("runbooks/a.md") | {"runbook-gateway.yaml": "not: [yaml"})
    assert run_cli("init").exit_code == 2
    assert project.config.read_text() == "not: [yaml"


def test_it_writes_through_no_link(project, tmp_path):
    project.write(plain("runbooks/a.md")).config.symlink_to(tmp_path / "elsewhere")
    assert run_cli("init").exit_code == 2
    assert not (tmp_path / "elsewhere").exists()


def test_in_a_subfolder_it_looks_only_there(project):
    project.commit(plain("runbooks/a.md", "team/runbooks/b.md"))
    os.chdir("team")
    assert "1 runbook, in runbooks" in run_cli("init").stdout
    assert run_cli("show", "b").exit_code == 0


def test_outside_git(tmp_path, monkeypatch):
    project = Project(tmp_path / "shop").write(plain("runbooks/a.md", "out/runbooks/a.md") | {".gitignore": "out"})
    monkeypatch.chdir(project.root)
    run_cli("init")
    assert project.paths == ["runbooks"]

"""`init`, on the layouts that repositories really have."""

import json
import os

import pytest
import yaml
from support import Folder, linked, page, rules, run_cli

STEPS = "## Impact\n\nOrders fail.\n\n## Mitigation\n\nFree some space."
CODE = {f"src/module{number}.py": "" for number in range(9)}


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


def with_steps(*paths):
    return {path: page("A page", STEPS) for path in paths}


def test_it_says_what_it_found_and_what_comes_next(project):
    alerts = rules(linked("DiskFull", "https://example.com/runbooks/db/disk"), {"alert": "Lag"})
    said = project.set_up(plain("docs/runbooks/db/disk.md", "docs/runbooks/web.md", "docs/api.md") | {"a.yaml": alerts})
    assert "2 runbooks, in docs/runbooks" in said
    assert "2 alerts, in a.yaml: 1 with a runbook" in said
    assert "not taken for runbooks: docs (1 page)" in said
    assert "runbook-gateway connect" in said
    assert project.runbook_for("DiskFull") == "docs/runbooks/db/disk.md"


@pytest.mark.parametrize(
    "files, expected",
    [
        (plain("ops/Play-Books/a.md", "docs/a.md", "docs/b.md"), ["ops/Play-Books"]),
        (with_steps("nachts/db/a.md", "nachts/db/b.md") | plain("nachts/web/c.md", "docs/api.md"), ["nachts"]),
        (plain("notes/a.md", "notes/b.md", "README.md", "CHANGELOG.md"), ["notes"]),
        (plain("docs/sops.md", "docs/writing-runbooks.md", "docs/a.md"), ["docs"]),
        (with_steps("docs/night/a.md", "docs/night/db/b.md") | plain("docs/index.md"), ["docs/night"]),
        (plain("ops/a.md", "docs/a.md", "docs/b.md"), ["ops"]),
        (plain("docs/troubleshooting/a.md", "docs/troubleshooting/b.md", *(f"docs/{n}.md" for n in "abcde")), ["docs"]),
        (plain("RUNBOOK.md", "README.md", "docs/api.md"), ["RUNBOOK.md"]),
        (plain("runbooks/README.md", "docs/api.md"), ["runbooks"]),
        (with_steps("README.md"), ["README.md"]),
        (plain("Home.md", "Failover.md", "db/Restore.md"), ["."]),
        (plain(".github/runbooks/a.md", ".github/pull_request_template.md"), [".github/runbooks"]),
        (plain("playbooks/README.md", "docs/a.md") | {"playbooks/site.yml": "- hosts: all"}, ["docs"]),
        (plain("runbooks/a.md", "tests/runbooks/a.md", "vendor/x/runbooks/a.md"), ["runbooks"]),
        (plain("runbooks/a.md", "build/runbooks/a.md") | {".gitignore": "build/"}, ["runbooks"]),
        (
            plain("runbooks/a.md") | {f"log/{n}.md": page("Outage", STEPS + "\n\n## Timeline") for n in "ab"},
            ["runbooks"],
        ),
        (plain("runbooks/a.md") | with_steps("night/a.md", "night/b.md"), ["night", "runbooks"]),
    ],
)
def test_it_finds_the_runbooks(project, files, expected):
    project.set_up(files | CODE)
    assert project.paths == expected
    assert project.ids()


def test_a_repository_of_nothing_but_runbooks_is_served_without_its_boilerplate(project):
    files = with_steps("db/disk.md", "web/slow.md", "template.md") | plain("dns.md", "README.md", "CONTRIBUTING.md")
    project.set_up(files)
    assert project.ids() == ["db/disk", "dns", "web/slow"]


def test_alerts_show_which_folder_it_is(project):
    alerts = rules(linked("DiskFull", "https://wiki.example.com/kb/db/disk/"))
    project.set_up(plain("kb/db/disk.md", "kb/web.md", "docs/a.md", "docs/b.md") | {"alerts.yml": alerts} | CODE)
    assert project.paths == ["kb"]


@pytest.mark.parametrize(
    "path, expected", [("kb/web/disk.md", "kb"), ("kb/db/disk.md", "kb"), ("kb/alerts/db/disk.md", "kb/alerts")]
)
def test_a_linked_page_brings_its_neighbours(project, path, expected):
    alerts = rules(linked("DiskFull", "https://example.com/disk"))
    project.set_up(plain(path, *(f"kb/web/{name}.md" for name in "abcde")) | {"alerts.yml": alerts} | CODE)
    assert project.paths == [expected]


def test_one_page_with_a_heading_for_each_alert(project):
    files = {"PAGES.md": page("Pages", "## DiskAlmostFull\n\nFree it."), "a.yml": rules({"alert": "DiskAlmostFull"})}
    project.set_up(files | plain("docs/api.md") | CODE)
    assert project.runbook_for("DiskAlmostFull") == "PAGES.md"


def test_several_places_are_all_served_though_their_pages_share_names(project):
    project.set_up(plain("apps/db/runbooks/restart.md", "apps/web/docs/runbooks/restart.md", "apps/dns/RUNBOOK.md"))
    assert project.ids() == ["db-restart", "runbook", "web-restart"]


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
    project.set_up(files | plain(f"{folder}/db.md"))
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
    project.set_up(plain(f"{name}/a.md", f"{name}/b.md") | {f"{name}/rules.yml": rules({"alert": "A"})} | CODE)
    assert project.settings.keys() == {"sources", "alert_rules"}
    assert project.ids() == ["a", "b"]
    assert list(project.view().catalog.alert_rules) == ["a"]


def test_where_it_cannot_choose_it_says_what_it_saw_and_takes_an_answer(project):
    project.commit(plain("red/a.md", "red/b.md", "my blue/c.md") | CODE)
    result = run_cli("init")
    assert result.exit_code == 2
    assert "red (2 pages), my blue (1 page)" in result.stderr
    assert not project.config.exists()
    project.set_up({}, "--runbooks", "my blue")
    assert project.ids() == ["c"]


def test_where_it_finds_nothing_it_says_what_it_saw(project):
    project.commit(plain("README.md") | {"ops/failover.rst": "x"})
    result = run_cli("init")
    assert result.exit_code == 2
    assert "ops/failover.rst" in result.stderr
    assert not project.config.exists()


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

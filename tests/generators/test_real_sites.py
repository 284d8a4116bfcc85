"""Real MkDocs and real Hugo build a site. Every anchor and address that they make must lead where they say."""

import subprocess
import sys
from html.parser import HTMLParser

import pytest
import yaml

pytestmark = pytest.mark.integration

SITE = "https://docs.example.com/ops"
TITLES = [
    "Fix",
    "Step 1 - Cordon",
    "Vérifier l'état",
    "1. Snapshot",
    "Latency (ms) > 500",
    "Fix",
    "`df -h` & *friends*",
    "See [the guide](https://example.com/a)",
    "snake_case and CamelCase",
    "What's next?",
    "磁盘已满",
    "हिंदी",
    "🔥 Fire",
    "A  --  B",
    "Mitigation {#mitigate}",
    "Fix",
    "404",
]
PAGE = "# Node\n\nWait[^why].\n\n" + "".join(f"## {title}\n\nText.\n\n" for title in TITLES) + "[^why]: It is slow.\n"
IN_CONTAINERS = '\n!!! danger\n\n    ## Fix\n\n=== "Linux"\n\n    ## In a tab { #tab .wide }\n\n## Fix\n'


class Ids(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.of_headings = []
        self.others = []
        self.feed(path.read_text())

    def handle_starttag(self, tag, attributes):
        name = dict(attributes).get("id")
        if name:
            (self.of_headings if tag in ("h1", "h2") else self.others).append(name)


def opened(folder, url):
    reading = folder.ask("find_runbook_for_alert", alert="X", runbook_url=url)["reading"]
    return reading["title"], reading["citation"].partition("#")[2]


def assert_every_anchor_resolves(folder, built):
    ids = Ids(built)
    own = [section["anchor"] for section in folder.read("db", "node")["sections"]]
    assert [opened(folder, f"{SITE}/db/node/#{name}")[1] for name in ids.of_headings] == own
    links = "".join(f"[x](db/node.md#{name})\n" for name in ids.of_headings + ids.others)
    assert folder.write({"links.md": links}).findings() == []


def test_mkdocs(folder):
    folder.configure(sources=[{"path": "runbooks", "site_url": SITE}])
    folder.write({"db/node.md": PAGE + IN_CONTAINERS, "../theme/main.html": "{{ page.content }}"})
    settings = {
        "site_name": "Ops",
        "docs_dir": "runbooks",
        "theme": {"name": None, "custom_dir": "theme"},
        "plugins": [],
        "markdown_extensions": ["admonition", "attr_list", "footnotes", {"pymdownx.tabbed": {"alternate_style": True}}],
    }
    (folder.root / "mkdocs.yml").write_text(yaml.safe_dump(settings))
    subprocess.run([sys.executable, "-m", "mkdocs", "build", "--quiet"], cwd=folder.root, check=True)
    assert_every_anchor_resolves(folder, folder.root / "site/db/node/index.html")


def test_hugo(folder):
    folder.configure(sources=[{"path": "runbooks", "site_url": SITE}])
    others = {
        "db/Disk Full.md": "+++\ntitle = 'Disk'\n+++\nText.",
        "db/old.md": "---\ntitle: Slug\nslug: new-name\n---\nText.",
        "db/far.md": "---\ntitle: Url\nurl: /far/away/\n---\nText.",
        "db/bundle/index.md": "---\ntitle: Bundle\n---\nText.",
    }
    layout = {"../layouts/_default/single.html": "{{ .Title }}\n{{ .Content }}"}
    folder.write({"db/node.md": "---\ntitle: Node\n---\n" + PAGE, **others, **layout})
    (folder.root / "config.toml").write_text(f"baseURL = '{SITE}/'\ncontentDir = 'runbooks'\n")
    subprocess.run(["hugo", "--quiet"], cwd=folder.root, check=True)

    public = folder.root / "public"
    titles = {page.parent.relative_to(public): page.read_text().split("\n")[0] for page in public.rglob("index.html")}
    assert len(titles) == len(others) + 1
    assert {path: opened(folder, f"{SITE}/{path}/")[0] for path in titles} == titles
    assert_every_anchor_resolves(folder, public / "db/node/index.html")


@pytest.mark.parametrize("path", ["db/pg/node.md", "db/pg/node/index.md", "db/pg/node/_index.md"])
def test_hugos_relative_aliases(folder, path):
    folder.configure(sources=[{"path": "runbooks", "site_url": SITE}])
    layouts = {f"../layouts/_default/{kind}.html": "A page." for kind in ("single", "list")}
    folder.write({path: "---\ntitle: Node\naliases: [./beside, ../above/, ../../old/top]\n---\nText.", **layouts})
    (folder.root / "config.toml").write_text(f"baseURL = '{SITE}/'\ncontentDir = 'runbooks'\n")
    subprocess.run(["hugo", "--quiet"], cwd=folder.root, check=True)

    public = folder.root / "public"
    redirects = [page.parent for page in public.rglob("index.html") if "refresh" in page.read_text()]
    assert [opened(folder, f"{SITE}/{place.relative_to(public)}/")[0] for place in redirects] == ["Node"] * 3
    assert folder.findings() == []

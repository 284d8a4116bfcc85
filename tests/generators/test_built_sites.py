"""Seven small sites, full of traps. What we serve must agree with what their real generators built.

sites/build.py took the facts in sites/NAME.json from the built HTML. Every command in the sites starts with `opsctl`.
"""

import json
import re
import shutil
from pathlib import Path

import pytest
from support import Folder, ask

SITES = Path(__file__).parent.parent / "sites"
HOST = "https://docs.example.com/ops"
# The folder of each site's pages, and the path under HOST at which that folder is published.
FOLDERS = {
    "mkdocs": ("docs", ""),
    "sphinx": ("docs", ""),
    "mdbook": ("src", ""),
    "hugo": ("content", ""),
    "jekyll": ("db", "/db"),
    "vitepress": ("docs", ""),
    "docusaurus": ("docs", "/manual"),
}
# Sphinx shows a reference that it cannot resolve as plain words.
DEAD_WITHOUT_A_LINK = {"sphinx": 2}


class BuiltSite:
    def __init__(self, name, root):
        self.name = name
        self.pages = json.loads((SITES / f"{name}.json").read_text())
        shutil.copytree(SITES / name, root, dirs_exist_ok=True)
        self.repo = Folder(root).init()
        folder, path = FOLDERS[name]
        self.repo.configure(sources=[{"path": folder, "site_url": HOST + path}])
        self.repo.commit()
        self.view = self.repo.view()

    def opened(self, address, anchor=None):
        """Gives the reading for an address of the built site, as an alert's link would open it."""
        url = f"{HOST}/{address}" + (f"#{anchor}" if anchor else "")
        found = ask(self.view, "find_runbook_for_alert", alert="X", runbook_url=url)
        assert "reading" in found, (url, found)
        return found["reading"]

    def page_named(self, name):
        [address] = [address for address in self.pages if name in address]
        return address


@pytest.fixture(params=FOLDERS)
def site(request, tmp_path):
    return BuiltSite(request.param, tmp_path / "site")


def words(title):
    """Generators turn quotes and dashes into typographic ones."""
    return re.findall(r"\w+", title)


def included_titles(reading):
    lines = "\n".join(included["text"] for included in reading["includes"] if included["path"].endswith((".md", "x")))
    return re.findall(r"(?m)^#+ (.*)", lines)


def test_the_headings_are_the_built_pages(site):
    for address, built in site.pages.items():
        if not built["headings"] or (site.name, address) == ("sphinx", ""):
            continue
        reading = site.opened(address)
        ours = [section["title"] for section in reading["sections"]] + included_titles(reading)
        assert sorted(map(words, ours)) == sorted(words(heading["title"]) for heading in built["headings"])


@pytest.mark.parametrize("name", ["anchors", "steps"])
def test_each_built_anchor_opens_the_text_that_holds_its_heading(site, name):
    address = site.page_named(name)
    own = site.opened(address)["sections"]
    for heading in site.pages[address]["headings"]:
        is_own = own and words(own[0]["title"]) == words(heading["title"])
        if is_own:
            holder = own.pop(0)
        if heading["id"]:
            reading = site.opened(address, heading["id"])
            assert reading["sections"][0] == holder, heading
            assert is_own or heading["title"] in included_titles(reading)
    assert own == []


def test_a_command_verifies_if_and_only_if_the_built_page_shows_it(site):
    everywhere = "\n".join(path.read_text() for path in (SITES / site.name).rglob("*") if path.is_file())
    commands = set(re.findall(r"opsctl [\w-]+", everywhere))
    address = site.page_named("steps")
    shown = {line for line in site.pages[address]["code"] if line.startswith("opsctl")}
    assert shown and commands - shown

    reading = site.opened(address)
    verified = {
        command
        for command in commands | shown
        if ask(site.view, "verify_citation", citation=reading["citation"], command=command)["command_found"]
    }

    assert verified == shown
    assert reading["warnings"] == []


def test_links_lead_where_they_do_on_the_built_site_and_only_the_dead_are_reported(site):
    built = site.pages[site.page_named("links")]["links"]
    expected = {site.opened(link["page"], link["id"])["citation"] for link in built if link["page"] is not None}
    dead = sum(link["page"] is None for link in built) + DEAD_WITHOUT_A_LINK.get(site.name, 0)

    followed = []
    for link in site.opened(site.page_named("links"))["links"]:
        if link["service"]:
            asked = {key: link[key] for key in ("service", "runbook", "section")}
            followed.append(ask(site.view, "read_runbook", **asked).get("citation"))
    findings = site.repo.findings()

    # An anchor that another generator would give still opens its section, though `check` reports it.
    assert expected <= set(followed)
    assert len(followed) <= len(built) - sum(link["page"] is None and not link["id"] for link in built)
    assert [Path(finding["path"]).stem for finding in findings] == ["links"] * dead

"""Which generator a repository has, where its pages lie, and where it publishes them."""

import pytest

from runbook_gateway.generators.table import BY_NAME, find_sites
from runbook_gateway.settings import SourceSettings

HOST = "https://docs.example.com"


def sites(files):
    return find_sites(files, files.__getitem__)


@pytest.mark.parametrize(
    "files, name, folder, url",
    [
        ({"a/mkdocs.yml": f"docs_dir: ../b\nsite_url: {HOST}/ops/"}, "mkdocs", "b", f"{HOST}/ops/_db/02-pg"),
        ({"docs/conf.py": f"extensions = []\nhtml_baseurl = '{HOST}'"}, "sphinx", "docs", f"{HOST}/_db/02-pg"),
        ({"mkdocs.yml": "docs_dir: first\ndocs_dir: last"}, "mkdocs", "last", None),
        ({"myst.yml": "version: 1"}, "sphinx", "", None),
        ({"_config.yml": "title: A book", "_toc.yml": "root: intro"}, "sphinx", "", None),
        ({"book.toml": "[book]\nsrc = 'pages'"}, "mdbook", "pages", None),
        ({"config.yaml": f"baseURL: {HOST}", "content/en/a.md": ""}, "hugo", "content/en", f"{HOST}/_db/02-pg"),
        ({"config.yaml": "title: Ops", "content/a.md": "", "layouts/a.html": ""}, "hugo", "content", None),
        ({"config/_default/hugo.toml": "title = 'Ops'"}, "hugo", "content", None),
        ({"_config.yml": "baseurl: /ops", "CNAME": "docs.example.com\n"}, "jekyll", "", f"{HOST}/ops/db/02-pg"),
        ({"w/.vitepress/config.mts": "export default { srcDir: './src' }"}, "vitepress", "w/src", None),
        ({"docusaurus.config.ts": f"url: '{HOST}',\nbaseUrl: '/'"}, "docusaurus", "docs", f"{HOST}/docs/_db/pg"),
        ({"config.rb": "", "source/a.html.md": ""}, "middleman", "source", None),
        ({"docs/docfx.json": "{}"}, "docfx", "docs", None),
        ({"wiki/.order": "", "wiki/db/.order": ""}, "azure-wiki", "wiki", None),
    ],
)
def test_each_is_known_by_its_settings(files, name, folder, url):
    [site] = sites(files)
    assert (site.name, site.folder, site.url_of(f"{folder}/_db/02-pg".lstrip("/"))) == (name, folder, url)


@pytest.mark.parametrize(
    "files",
    [{"config.toml": "port = 1"}, {"config.yaml": f"baseURL: {HOST}"}, {"conf.py": "workers = 4"}, {"config.rb": ""}],
)
def test_another_programs_settings_make_no_site(files):
    assert sites(files) == []


def test_a_folder_that_hugo_mounts_is_a_site_too():
    settings = f"baseURL: {HOST}\nmodule: {{mounts: [{{source: ../docs, target: content/manual}}]}}"
    found = sites({"web/hugo.yaml": settings})
    assert [(site.folder, site.url) for site in found] == [("web/content", HOST), ("docs", f"{HOST}/manual")]


def test_the_generator_key_takes_the_name_of_each():
    key = SourceSettings.model_json_schema()["properties"]["generator"]
    assert set(key["anyOf"][0]["enum"]) == {*BY_NAME, "plain"}

"""Builds each site here with its real generator, and writes what its pages show to NAME.json.

Usage: build.py [NAME...]. The generators must be on PATH. test_built_sites.py holds the gateway to these facts.
"""

import json
import shutil
import subprocess
import sys
import tempfile
from html.parser import HTMLParser
from pathlib import Path
from urllib.parse import unquote, urljoin, urlsplit

HERE = Path(__file__).parent
SITE = "https://docs.example.com/ops/"
# Each writes its site to `out`.
BUILDS = {
    "mkdocs": "mkdocs build --quiet --site-dir out",
    "sphinx": "sphinx-build --quiet docs out",
    "mdbook": "mdbook build --dest-dir out",
    "hugo": "hugo --quiet --destination out",
    "jekyll": "jekyll build --quiet --destination out",
    "vitepress": "vitepress build --outDir out",
    "docusaurus": "docusaurus build --out-dir out",
}
_NOT_PAGES = ("404.html", "genindex.html", "print.html", "search.html", "toc.html")
_HEADINGS = ("h1", "h2", "h3", "h4", "h5", "h6")
# The classes of links that a theme adds by itself, and of the element that holds a page where <main> holds more.
_THEME_LINKS = {"headerlink", "header-anchor", "hash-link", "header", "footnote-ref", "footnote-backref"}
_CONTENT = "theme-doc-markdown"


class BuiltPage(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.headings = []
        self.links = []
        self.code = []
        self.ids = []
        self._has_inner_content = _CONTENT in html
        self._content_tag = None
        self._depth = 0
        self._section_id = None
        self._heading = None
        self._code = None
        self._is_in_permalink = False
        self._is_in_badge = False
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        attributes = dict(attributes)
        classes = set((attributes.get("class") or "").split())
        is_main = tag == "main" or attributes.get("role") == "main"
        if not self._depth and (_CONTENT in classes if self._has_inner_content else is_main):
            self._content_tag = tag
        self._depth += tag == self._content_tag
        if self._depth:
            self._note(tag, attributes, classes)

    def _note(self, tag, attributes, classes):
        if attributes.get("id"):
            self.ids.append(attributes["id"])
        if tag == "section":
            # Sphinx puts a heading's ID on the section around it.
            self._section_id = attributes.get("id")
        elif tag in _HEADINGS:
            self._heading = {"id": attributes.get("id") or self._section_id, "title": ""}
        elif tag == "code" or (tag == "pre" and self._code is None):
            self._code = ""
        elif tag == "a" and classes & _THEME_LINKS:
            self._is_in_permalink = "header" not in classes
        elif tag == "a" and attributes.get("href"):
            self.links.append(attributes["href"])
        elif "VPBadge" in classes:
            self._is_in_badge = True
        elif self._code is not None and (tag == "br" or classes & {"line", "token-line"}):
            # A line that is marked as removed is shown struck out.
            self._code += "\n(removed) " if "remove" in classes else "\n"

    def handle_data(self, data):
        if self._heading and not self._is_in_permalink and not self._is_in_badge:
            self._heading["title"] += data
        if self._code is not None:
            self._code += data

    def handle_endtag(self, tag):
        if self._depth and tag == self._content_tag:
            self._depth -= 1
            self._content_tag = tag if self._depth else None
        if tag == "a":
            self._is_in_permalink = False
        elif tag in _HEADINGS and self._heading:
            self.headings.append({**self._heading, "title": " ".join(self._heading["title"].split())})
            self._heading = None
            self._is_in_badge = False
        elif tag in ("code", "pre") and self._code is not None:
            self.code += [" ".join(line.split()) for line in self._code.split("\n") if line.strip()]
            # Jekyll puts the line numbers in a <pre> of their own, and the code in the next.
            self._code = None


def facts_of(out):
    pages = {}
    for file in sorted(out.rglob("*.html")):
        if file.name not in _NOT_PAGES:
            pages[file.relative_to(out).as_posix().removesuffix("index.html")] = BuiltPage(file.read_text())
    return {
        address: {
            "headings": page.headings,
            "code": page.code,
            "links": [link for href in page.links if (link := followed(href, address, pages))],
        }
        for address, page in pages.items()
    }


def followed(href, address, pages):
    """Gives the page and the ID that a link leads to. The page is None if the link is dead."""
    # Docusaurus serves a page without its last slash.
    base = SITE + (address.rstrip("/") if address.startswith("manual/") else address)
    url = urljoin(base, href)
    if urlsplit(url).hostname != urlsplit(SITE).hostname:
        return None
    path, _, anchor = unquote(url).removeprefix(SITE).partition("#")
    path = path.removesuffix("index.html")
    page = next((name for name in (path, f"{path}/") if name in pages), None)
    is_alive = page is not None and (not anchor or anchor in pages[page].ids)
    return {"href": href, "page": page if is_alive else None, "id": anchor or None}


def build(name):
    with tempfile.TemporaryDirectory() as scratch:
        root = Path(shutil.copytree(HERE / name, Path(scratch) / name))
        (root / "node_modules").symlink_to(HERE / "node_modules")
        shutil.copy(HERE / "package.json", root)
        subprocess.run(BUILDS[name].split(), cwd=root, check=True)
        facts = facts_of(root / "out")
    (HERE / f"{name}.json").write_text(json.dumps(facts, ensure_ascii=False, indent=1) + "\n")


if __name__ == "__main__":
    for name in sys.argv[1:] or BUILDS:
        build(name)

"""Finding the file behind a docs site's address, for pages that are no runbooks, and for images and scripts."""

import posixpath
import re
from collections.abc import Iterator

from runbook_gateway.catalog.state import SourceState
from runbook_gateway.ids import is_markdown
from runbook_gateway.sources.trees import lies_in

_GENERATORS_SETTINGS = (
    *("mkdocs.yml", "mkdocs.yaml", "config.rb", "_config.yml", "book.toml", ".order"),
    *("hugo.toml", "hugo.yaml", "hugo.json", "config.toml", "config/_default"),
    *("docusaurus.config.js", "docusaurus.config.ts", "docusaurus.config.mjs"),
)
_PAGE_ENDINGS = (".md", ".mdx", ".html.md", ".html.md.erb", ".md.erb")
# A site serves what is in these from its root.
_STATIC_FOLDERS = ("", "static", "public")
HTML_EXTENSION = re.compile(r"\.html?\Z")
_FILE_EXTENSION = re.compile(r"\.[a-zA-Z][a-zA-Z0-9]{0,7}\Z")


def is_page_address(path: str) -> bool:
    """Whether it is written as a site's route, such as db/restore/ or restore.html, and not as a file."""
    return not _FILE_EXTENSION.search(HTML_EXTENSION.sub("", path))


def folders_up_from(folder: str) -> Iterator[str]:
    while folder.strip("/"):
        yield folder
        folder = posixpath.dirname(folder)
    yield ""


def is_site(source: SourceState) -> bool:
    """Whether a generator or a wiki publishes it, and so may have routes that no file stands for."""
    if source.settings.site_url:
        return True
    tree = source.tree
    for folder in folders_up_from(source.folder):
        if tree and any(tree.exists(posixpath.join(folder, name)) for name in _GENERATORS_SETTINGS):
            return True
    return False


def file_at(source: SourceState, path: str) -> str | None:
    """The file or folder at `path`, or the file that a site makes that page from."""
    if source.tree is None or not lies_in("", path):
        return None
    if source.tree.exists(path):
        return path
    if is_markdown(path):
        return None
    stem = HTML_EXTENSION.sub("", path)
    return next((stem + ending for ending in _PAGE_ENDINGS if source.tree.exists(stem + ending)), None)


def file_from_site_root(source: SourceState, path: str, folder: str) -> str | None:
    """The site's root is not known, but it is `folder` or one above it."""
    for root in folders_up_from(folder):
        for static in _STATIC_FOLDERS:
            start = posixpath.join(root, static).rstrip("/")
            if static and not (source.tree and source.tree.exists(start)):
                continue
            found = file_at(source, posixpath.normpath(posixpath.join(start, path.strip("/"))))
            if found:
                return found
    return None

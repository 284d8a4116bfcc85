"""Finding the file behind a docs site's address, for pages that are no runbooks, and for images and scripts."""

import posixpath
import re

from runbook_gateway.catalog.state import SourceState
from runbook_gateway.catalog.tree_files import TreeFiles
from runbook_gateway.generators.table import sites_above
from runbook_gateway.ids import is_markdown
from runbook_gateway.paths import folders_up_from, lies_in

_PAGE_ENDINGS = (".md", ".mdx", ".html.md", ".html.md.erb", ".md.erb", ".rst", ".ipynb")
# A site serves what is in these from its root.
_STATIC_FOLDERS = ("", "static", "public")
HTML_EXTENSION = re.compile(r"\.html?\Z")
_FILE_EXTENSION = re.compile(r"\.[a-zA-Z][a-zA-Z0-9]{0,7}\Z")


def is_page_address(path: str) -> bool:
    """Whether it is written as a site's route, such as db/restore/ or restore.html, and not as a file."""
    return not _FILE_EXTENSION.search(HTML_EXTENSION.sub("", path))


def is_site(source: SourceState) -> bool:
    """Whether a generator or a wiki publishes it, and so may have routes that no file stands for."""
    if source.settings.site_url:
        return True
    return source.tree is not None and any(sites_above(TreeFiles(source.tree), source.folder))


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

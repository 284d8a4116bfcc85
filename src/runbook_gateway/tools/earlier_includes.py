"""Files that 0.2 served as includes, although the page's site shows another file there, or none.

It looked for every kind of include in many folders, and also in comments. Its citations of such files still open.
"""

import posixpath
import re
from collections.abc import Iterator

from runbook_gateway.catalog.includes import Candidate, flattened, is_markdown_include
from runbook_gateway.catalog.state import Entry
from runbook_gateway.documents.document import MAX_BYTES, parse_page, parse_text_file
from runbook_gateway.errors import Refusal
from runbook_gateway.ids import Citation, nfc
from runbook_gateway.paths import folders_up_from, joined
from runbook_gateway.sources.trees import File
from runbook_gateway.tools.files import OpenFile, at_digest
from runbook_gateway.tools.including import includes_of
from runbook_gateway.tools.view import CallerView

# It tried these under the page's folder, and under each above it.
_FOLDERS = (
    "",
    "_includes",
    "includes",
    "snippets",
    "partials",
    "content",
    "content/includes",
    "static",
    "assets",
    "examples",
    "shared",
)
_ENDINGS = ("", ".md", "/index.md", "/_index.md", ".html.md.erb", ".md.erb", ".html.md", ".html.erb", ".erb")
_LINE_WITH_A_TAG = re.compile(r"^.*?(?:8<|\{[{%!]|<%|\[!|import |include).*|^[ \t>]*+\S++$", re.MULTILINE)


def earlier_text(view: CallerView, entry: Entry, citation: Citation) -> str | None:
    """Gives the cited words. The citation only selects among paths that the page leads to, and must have the digest."""
    scope = entry.source.scope
    assert scope and citation.file
    name = posixpath.basename(citation.file.removesuffix("index.md").rstrip("_/")).lstrip("_").partition(".")[0]
    path = next((path for path in _paths_tried(view, entry, name) if nfc(path) == citation.file), None)
    file = scope.includable(path) if path else None
    data = next(scope.tree.read([file], MAX_BYTES + 1)) if isinstance(file, File) else None
    if not isinstance(file, File) or not isinstance(data, bytes):
        return None
    is_markdown = is_markdown_include(file.path)
    document = parse_page(data, file.path, entry.document.site) if is_markdown else parse_text_file(data)
    candidate = Candidate(citation.file, file.real, document.meta.service, is_closed=False)
    is_visible = view.catalog.can_see_file(view.catalog.file_owners.of_candidate(entry.source, candidate))
    if not is_visible or document.fault or document.meta.status == "retired":
        return None
    try:
        current = OpenFile(citation.file, file.real, document.digest, document)
        return at_digest(view, entry, current, citation.digest).document.body
    except Refusal:
        return None


def _paths_tried(view: CallerView, entry: Entry, name: str) -> Iterator[str]:
    includes = flattened(includes_of(view, entry, None, entry.document))
    texts = [(entry.git_path, entry.document.body), *((include.real, include.text) for include in includes)]
    for holder, text in texts:
        words = re.findall(r"[\w./-]+", " ".join(_LINE_WITH_A_TAG.findall(text)))
        for word in dict.fromkeys(word.removeprefix("site/") for word in words if name in word):
            folder, file_name = posixpath.split(word)
            for root in folders_up_from(posixpath.dirname(holder)):
                for start in _FOLDERS:
                    for stem in (word, joined(folder, f"_{file_name}")):
                        yield from (joined(root, start, stem + ending) for ending in _ENDINGS)

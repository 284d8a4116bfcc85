"""The links of a reading, as IDs that an assistant can follow."""

from typing_extensions import TypedDict

from runbook_gateway.catalog.links import Target
from runbook_gateway.catalog.revisions import Revision
from runbook_gateway.catalog.state import Entry
from runbook_gateway.documents.document import Document
from runbook_gateway.ids import is_markdown
from runbook_gateway.sources.trees import lies_in
from runbook_gateway.tools.view import CallerView

LINKS_LISTED = 50


class LinkTarget(TypedDict):
    href: str
    service: str | None
    runbook: str | None
    section: str | None
    url: str | None


def links_in(
    view: CallerView, entry: Entry, revision: Revision | None, document: Document, offsets: range
) -> list[LinkTarget]:
    """Those that stay in the repository. One more than are listed, if there are that many."""
    old = revision if document is not entry.document else None
    found: dict[str, LinkTarget] = {}
    for link in document.outline.links:
        if link.offset not in offsets or link.href in found:
            continue
        target = view.links.in_runbook(link, entry, old.path if old else None)
        if target and target.source:
            found[link.href] = _described(view, link.href, target)
        if len(found) > LINKS_LISTED:
            break
    return list(found.values())


def _described(view: CallerView, href: str, target: Target) -> LinkTarget:
    described: LinkTarget = {"href": href, "service": None, "runbook": None, "section": None, "url": None}
    if target.entry:
        described["service"], described["runbook"] = target.entry.id
        described["section"] = target.anchor
        described["url"] = target.entry.permalink()
    else:
        described["url"] = _permalink(view, target)
    return described


def _permalink(view: CallerView, target: Target) -> str | None:
    """To a script, an image or an outside document. A missing runbook and a hidden one both get none."""
    source, path = target.source, target.path
    if not source or not source.tree or not path or not lies_in("", path):
        return None
    if is_markdown(path) and any(other.checkout and lies_in(other.folder, path) for other in view.catalog.sources):
        return None
    return source.permalink(path) if source.tree.exists(path) else None

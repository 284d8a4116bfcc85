"""The links of a reading, as IDs and files that an assistant can ask for."""

from collections.abc import Iterable, Iterator

from typing_extensions import TypedDict

from runbook_gateway.catalog.includes import Include
from runbook_gateway.catalog.links.included import included_links
from runbook_gateway.catalog.links.resolver import Target
from runbook_gateway.catalog.revisions import Revision
from runbook_gateway.catalog.state import Entry
from runbook_gateway.documents.document import Document
from runbook_gateway.documents.markdown.outline import Link
from runbook_gateway.ids import is_markdown, nfc
from runbook_gateway.paths import lies_in
from runbook_gateway.sources.trees import File
from runbook_gateway.tools.view import CallerView

LINKS_LISTED = 50


class LinkTarget(TypedDict):
    href: str
    service: str | None
    runbook: str | None
    section: str | None
    file: str | None
    url: str | None


def links_in(
    view: CallerView,
    entry: Entry,
    revision: Revision | None,
    document: Document,
    offsets: range,
    includes: tuple[Include, ...],
) -> list[LinkTarget]:
    """Those that stay in the repository, the includes' last. One more than are listed, if there are that many."""
    old_path = revision.path if revision and document is not entry.document else None
    own = (link for link in document.outline.links if link.offset in offsets)
    found: dict[tuple[str, str | None], LinkTarget] = {}
    for link, start in _with_included(own, includes, old_path):
        if (link.href, start) in found:
            continue
        target = view.links.in_runbook(link, entry, start)
        if target and target.source:
            # Only today's page says which files can be asked for.
            attachment = None if old_path else _attachment(view, entry, target)
            found[link.href, start] = _described(view, link.href, target, attachment, entry)
        if len(found) > LINKS_LISTED:
            break
    return list(found.values())


def attachments_of(view: CallerView, entry: Entry, includes: tuple[Include, ...]) -> Iterator[File]:
    for link, start in _with_included(entry.document.outline.links, includes, start=None):
        target = view.links.in_runbook(link, entry, start)
        file = _attachment(view, entry, target) if target else None
        if file:
            yield file


def _with_included(
    own: Iterable[Link], includes: tuple[Include, ...], start: str | None
) -> Iterator[tuple[Link, str | None]]:
    """Each link, with the file that it starts from."""
    for link in own:
        yield link, start
    for included in included_links(includes, start):
        yield included.link, included.start


def _attachment(view: CallerView, entry: Entry, target: Target) -> File | None:
    scope = entry.source.scope
    is_runbook = target.entry is not None and not target.entry.is_unsupported
    if is_runbook or not target.path or not target.source or not scope or target.source.tree != scope.tree:
        return None
    # A link to another branch or commit means another text.
    if not target.must_exist:
        return None
    file = scope.attachment(target.path)
    if file is None or _is_page(view, file.path) or _is_page(view, file.real):
        return None
    is_visible = view.catalog.can_see_file(view.catalog.file_owners.of(entry.source, file.path, file.real))
    return file if is_visible else None


def _is_page(view: CallerView, path: str) -> bool:
    """A page is served as a runbook or not at all, or a link would be a way to a retired or hidden one."""
    return is_markdown(path) and any(lies_in(source.folder, path) for source in view.catalog.sources)


def _described(view: CallerView, href: str, target: Target, attachment: File | None, holder: Entry) -> LinkTarget:
    described: LinkTarget = {"href": href, "service": None, "runbook": None, "section": None, "file": None, "url": None}
    if target.entry and not attachment:
        described["service"], described["runbook"] = target.entry.id
        described["section"] = target.anchor
        # A table of contents would otherwise repeat the page's own URL for each of its lines.
        if target.entry is not holder:
            described["url"] = target.entry.permalink()
    else:
        described["file"] = nfc(attachment.path) if attachment else None
        described["url"] = _permalink(view, target)
    return described


def _permalink(view: CallerView, target: Target) -> str | None:
    """To a script, an image or an outside document. What is missing and what is hidden both get none."""
    source, path = target.source, target.path
    if not source or not source.scope or not path or not lies_in("", path) or _is_page(view, path):
        return None
    if not source.scope.tree.exists(path) or not view.catalog.can_see_file(view.catalog.file_owners.of(source, path)):
        return None
    rules = source.scope.ignore_rules
    if rules and lies_in(source.folder, path) and rules.ignores(path):
        return None
    return source.permalink(path)

"""The links of a reading, as IDs and files that an assistant can ask for."""

from collections.abc import Iterator
from itertools import chain, islice
from typing import NamedTuple

from typing_extensions import TypedDict

from runbook_gateway.catalog.includes import Include
from runbook_gateway.catalog.links.resolver import Target
from runbook_gateway.catalog.revisions import Revision
from runbook_gateway.catalog.state import Entry
from runbook_gateway.documents.document import Document
from runbook_gateway.documents.markdown.outline import Link
from runbook_gateway.ids import is_markdown, nfc
from runbook_gateway.sources.trees import File, lies_in
from runbook_gateway.tools.view import CallerView

LINKS_LISTED = 50
# Each may take dozens of looks at the disk.
_MAX_INCLUDED_LINKS = 5000


class LinkTarget(TypedDict):
    href: str
    service: str | None
    runbook: str | None
    section: str | None
    file: str | None
    url: str | None


class _PlacedLink(NamedTuple):
    link: Link
    # The file whose folder it starts from, if that is not the runbook as it is today.
    start: str | None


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
    own = (_PlacedLink(link, old_path) for link in document.outline.links if link.offset in offsets)
    found: dict[tuple[str, str | None], LinkTarget] = {}
    for link, start in chain(own, _included_links(includes, old_path)):
        if (link.href, start) in found:
            continue
        target = view.links.in_runbook(link, entry, start)
        if target and target.source:
            # Only today's page says which files can be asked for.
            attachment = None if old_path else _attachment(view, entry, target)
            found[link.href, start] = _described(view, link.href, target, attachment)
        if len(found) > LINKS_LISTED:
            break
    return list(found.values())


def attachments_of(view: CallerView, entry: Entry, includes: tuple[Include, ...]) -> Iterator[File]:
    own = (_PlacedLink(link, None) for link in entry.document.outline.links)
    for link, start in chain(own, _included_links(includes, None)):
        target = view.links.in_runbook(link, entry, start)
        file = _attachment(view, entry, target) if target else None
        if file:
            yield file


def _included_links(includes: tuple[Include, ...], holder: str | None) -> Iterator[_PlacedLink]:
    return islice(_all_links_of(includes, holder), _MAX_INCLUDED_LINKS)


def _all_links_of(includes: tuple[Include, ...], holder: str | None) -> Iterator[_PlacedLink]:
    for include in includes:
        if include.page is None:
            continue
        start = nfc(include.real) if include.directive.keeps_own_links else holder
        for link in include.page.outline.links:
            yield _PlacedLink(link, start)
        yield from _all_links_of(include.nested, start)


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


def _described(view: CallerView, href: str, target: Target, attachment: File | None) -> LinkTarget:
    described: LinkTarget = {"href": href, "service": None, "runbook": None, "section": None, "file": None, "url": None}
    if target.entry and not attachment:
        described["service"], described["runbook"] = target.entry.id
        described["section"] = target.anchor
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

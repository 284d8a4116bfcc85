"""Reading one of a runbook's includes or attachments, as it is now or as a citation names it."""

from dataclasses import dataclass
from typing import Any, cast

from runbook_gateway.catalog.file_history import FileVersion, digests_at, versions_of
from runbook_gateway.catalog.history import unavailable
from runbook_gateway.catalog.includes import flattened, is_markdown_include
from runbook_gateway.catalog.state import Entry
from runbook_gateway.documents.attachments import MAX_IMAGE_BYTES, digest_of_file, image_type
from runbook_gateway.documents.dialects import dialect_of
from runbook_gateway.documents.document import MAX_BYTES, Document, parse_document, parse_text_file
from runbook_gateway.documents.paging import pages
from runbook_gateway.errors import Refusal
from runbook_gateway.ids import Citation, nfc
from runbook_gateway.text import nearest
from runbook_gateway.tools.including import includes_of
from runbook_gateway.tools.linking import attachments_of
from runbook_gateway.tools.provenance import (
    UNCOMMITTED,
    Provenance,
    bare_provenance,
    credit,
    freshness_of,
    reviewed_branch,
    source_warnings,
    status_warnings,
)
from runbook_gateway.tools.reading import ALL_PAGES, Reading, cursor_for, page_warnings
from runbook_gateway.tools.revisions import why_incomplete
from runbook_gateway.tools.view import MASKED, CallerView


@dataclass(frozen=True)
class Image:
    media_type: str
    data: bytes


class ReadingWithImage(dict[str, Any]):
    """A reading, with the image that goes after its JSON."""

    image: Image


@dataclass(frozen=True)
class OpenFile:
    path: str
    # As Git knows it.
    real: str
    digest: str
    # An image's has no text.
    document: Document
    image: Image | None = None


def open_file(view: CallerView, entry: Entry, wanted: str) -> OpenFile:
    """`wanted` is only compared with the paths that the page itself leads to. Raises Refusal."""
    wanted = nfc(wanted.strip())
    choices = []
    includes = includes_of(view, entry, None, entry.document)
    # Search may cite a file that stands in, for other callers, for one that is hidden from them.
    for include in flattened(includes + entry.searched_includes):
        if include.document and not include.problem:
            if include.path == wanted:
                return OpenFile(include.path, include.real, include.document.digest, include.document)
            choices.append(include.path)
    scope = entry.source.scope
    assert scope
    for file in attachments_of(view, entry, includes):
        if nfc(file.path) != wanted:
            choices.append(nfc(file.path))
        elif not scope.is_closed_now(file):
            data = next(scope.tree.read([file], MAX_BYTES + 1))
            if isinstance(data, OSError):
                raise _not_served(entry, wanted, file.real, f"It cannot be read: {data.strerror}.")
            return _opened(entry, wanted, file.real, data)
    message = f"{entry.id} has no such file. Give `file` exactly as its `links` or `includes` have it."
    raise Refusal("unknown_file", message, dict.fromkeys(nearest(wanted, choices) + choices[:10]))


def _opened(entry: Entry, path: str, real: str, data: bytes) -> OpenFile:
    media_type = image_type(data)
    if media_type and len(data) > MAX_IMAGE_BYTES:
        raise _not_served(entry, path, real, "The image is over 1 MiB.")
    if media_type:
        return OpenFile(path, real, digest_of_file(data), parse_text_file(b""), Image(media_type, data))
    if data.startswith(b"%PDF") or b"\0" in data[:8000]:
        raise _not_served(entry, path, real, "It is binary, or not UTF-8, and is no PNG, JPEG, GIF or WebP image.")
    document = parse_document(data, dialect_of(path)) if is_markdown_include(path) else parse_text_file(data)
    if document.fault:
        raise _not_served(entry, path, real, document.fault.message)
    return OpenFile(path, real, document.digest, document)


def _not_served(entry: Entry, path: str, real: str, cause: str) -> Refusal:
    url = entry.source.permalink(real)
    return Refusal("file_not_served", f"{path} is not served. {cause} See {url or 'the repository'}", url=url)


def _versions(entry: Entry, real: str, of_reviewed_branch: bool) -> tuple[FileVersion, ...] | None:
    """None where Git cannot tell."""
    checkout = entry.source.checkout_of(real)
    if checkout is None:
        return None
    head = checkout.head
    if of_reviewed_branch:
        head = checkout.reviewed.commit if checkout.reviewed else None
    return versions_of(checkout.repository, head, checkout.inner_path(real), checkout.depth) if head else ()


def at_digest(view: CallerView, entry: Entry, current: OpenFile, digest: str) -> OpenFile:
    """The file as it once was, on the served branch or on the reviewed one. Raises Refusal."""
    if digest == current.digest:
        return current
    checkout = entry.source.checkout_of(current.real)
    if checkout is None:
        raise Refusal("history_unavailable", "That is not the file's current text, and it is not in a Git repository.")
    for version in (_versions(entry, current.real, False) or ()) + (_versions(entry, current.real, True) or ()):
        if version.digest == digest:
            [data] = checkout.repository.blobs([version.blob], MAX_BYTES + 1)
            if data is None:
                raise unavailable(why_incomplete(entry))
            old = _opened(entry, current.path, current.real, data)
            # It may have belonged to another service then.
            if view.sees_all or old.document.meta.service == current.document.meta.service:
                return old
    if not checkout.depth.is_whole:
        raise unavailable(why_incomplete(entry))
    message = "That file never had that digest. The citation may be mistyped or invented. Do not rely on it."
    raise Refusal("unknown_revision", message, [str(Citation(entry.id, current.digest, file=current.path))])


def standing_digest(entry: Entry, file: OpenFile, current: OpenFile) -> str:
    """The digest of the text to follow in place of `file`. Unmerged text never supersedes the reviewed branch's."""
    checkout = entry.source.checkout_of(file.real)
    if checkout is None or checkout.reviewed is None:
        return current.digest
    if any(version.digest == file.digest for version in _versions(entry, file.real, True) or ()):
        [newest] = digests_at(checkout.repository, checkout.reviewed.commit, [checkout.inner_path(file.real)])
        return newest or current.digest
    return current.digest


def _provenance(entry: Entry, file: OpenFile) -> Provenance:
    provenance = bare_provenance(entry, file.path)
    checkout = entry.source.checkout_of(file.real)
    own = _versions(entry, file.real, False)
    reviewed = _versions(entry, file.real, True)
    if checkout is None or own is None or reviewed is None:
        return provenance
    matching = [version for version in own + reviewed if version.digest == file.digest]
    provenance["uncommitted"] = not matching
    if checkout.reviewed or not matching:
        provenance["merged"] = any(version.digest == file.digest for version in reviewed)
    if matching:
        commit = matching[0].commit
        provenance["url"] = checkout.permalink(commit.id, checkout.inner_path(file.real))
        if commit.id not in checkout.depth.boundary:
            credit(provenance, commit)
    return provenance


def file_reading(view: CallerView, entry: Entry, file: OpenFile, current: OpenFile, page: int = 0) -> Reading:
    """Of `file`, which is `current` or an earlier text of it."""
    spans = pages(file.document, None)
    start, end = (0, len(file.document.body)) if page == ALL_PAGES else spans[page]
    provenance = _provenance(entry, file)
    warnings = status_warnings(view, entry) + source_warnings(view, entry)
    standing = standing_digest(entry, file, current)
    if standing != file.digest:
        newer = Citation(entry.id, standing, file=file.path)
        warnings.insert(0, f"This file is superseded by {newer}. Follow that one, not this.")
    if provenance["uncommitted"]:
        warnings.append(UNCOMMITTED)
    elif provenance["merged"] is False:
        warnings.append(f"This file is not merged into {reviewed_branch(entry)}, so it may not have been reviewed.")
    if file.image:
        # Some clients show the model only this JSON, and not the image that follows it.
        url = provenance["url"] or f"{file.path} in the repository"
        warnings.append(f"This is an image, so `text` is empty. If you cannot see it, point the operator to {url}")
    if file.document.is_masked:
        warnings.append(MASKED)
    if page != ALL_PAGES:
        warnings += page_warnings(page, len(spans), [])
    reading: Reading = {
        "service": entry.id.service,
        "runbook": entry.id.runbook,
        "title": file.path,
        "status": entry.document.meta.status,
        "owner": ", ".join(entry.owners()) or None,
        "revision": file.digest,
        "citation": str(Citation(entry.id, file.digest, file=file.path)),
        "warnings": warnings,
        "preamble": None,
        "text": file.document.body[start:end],
        "includes": [],
        "parents": [],
        "sections": [],
        "links": [],
        "references": {},
        "provenance": provenance,
        "freshness": freshness_of(view, entry, entry.document),
        "next_cursor": cursor_for(file.document, None, page + 1) if end < len(file.document.body) else None,
    }
    if file.image is None:
        return reading
    with_image = ReadingWithImage(reading)
    with_image.image = file.image
    return cast(Reading, with_image)

"""Checks that the links in runbooks lead somewhere."""

from collections.abc import Iterator
from functools import cache, cached_property
from typing import NamedTuple

from runbook_gateway.catalog.catalog import Catalog
from runbook_gateway.catalog.includes import flattened
from runbook_gateway.catalog.links.included import included_links
from runbook_gateway.catalog.links.resolver import LinkResolver, Target
from runbook_gateway.catalog.state import Entry
from runbook_gateway.documents.directives import find_directives
from runbook_gateway.documents.document import MAX_BYTES, Document, parse_page
from runbook_gateway.documents.markdown.outline import Link
from runbook_gateway.generators.site import Site
from runbook_gateway.generators.unknown import UNKNOWN
from runbook_gateway.ids import is_markdown
from runbook_gateway.problems import Problem
from runbook_gateway.review.findings import Finding, finding
from runbook_gateway.review.rest_of_site import RestOfSite
from runbook_gateway.sources.trees import Tree
from runbook_gateway.text import nearest, shorten

# Suggesting is for authors with a few mistakes; it must not make a thousand of them slow.
_MAX_SUGGESTIONS = 50


class _Fault(NamedTuple):
    kind: str
    # What follows "The link '…'" in the message.
    predicate: str


_NO_LABEL = _Fault("broken-link", "names a label that no page of the site has. Correct it, or remove it.")
_PERHAPS_NO_LABEL = _Fault("uncertain-link", "names a label that no page here has, though the site's build may add it.")


class LinkChecker:
    def __init__(self, catalog: Catalog) -> None:
        self.catalog = catalog
        self.links = LinkResolver(catalog)
        # By the path of the file that holds a link and the link as written: the runbook it leads to, or None.
        self.pointers: dict[tuple[str, str], Entry | None] = {}
        self._outside = cache(_read_document)
        self._has_includes = cache(_has_includes)
        self._rest_of_site = cache(RestOfSite)
        self._suggestions_left = _MAX_SUGGESTIONS

    def in_runbook(self, entry: Entry) -> Iterator[Finding]:
        # Nobody follows a retired runbook's links.
        if entry.document.meta.status == "retired":
            return
        faults: dict[tuple[str, tuple[str, ...]], _Fault | None] = {}
        for link in entry.document.outline.links:
            key = link.href, link.wiki_names
            if key not in faults:
                faults[key] = self._follow(link, entry)
            fault = faults[key]
            if fault:
                noun = "image" if link.is_image else "link"
                message = f"The {noun} {shorten(link.href, 200)!r} {fault.predicate}"
                yield finding(entry.path, Problem(fault.kind, entry.document.line_at(link.offset), message), link.href)
        yield from self._in_includes(entry)

    def _in_includes(self, entry: Entry) -> Iterator[Finding]:
        """Only warnings, since the site may rewrite them, and other pages may use the file where they work."""
        for link, start, holder, outermost in included_links(entry.file.includes):
            fault = self._follow(link, entry, start)
            if fault:
                kind = "retired-link" if fault.kind == "retired-link" else "uncertain-link"
                line = entry.document.line_at(outermost.directive.start)
                message = f"The link {shorten(link.href, 200)!r} in the included {holder.path} {fault.predicate}"
                yield finding(entry.path, Problem(kind, line, message), link.href)

    def _follow(self, link: Link, origin: Entry, start: str | None = None) -> _Fault | None:
        target = self.links.in_runbook(link, origin, start)
        if target is None:
            return None
        exists = target.exists
        if target.entry or not exists:
            self.pointers[origin.path, link.href] = target.entry

        if target.entry and target.entry.is_retired:
            replacement = self.catalog.replacement(target.entry)
            fix = f"Link to {replacement.path} instead." if replacement else "Remove it."
            return _Fault("retired-link", f"leads to a retired runbook. {fix}")
        site = origin.document.site
        if origin.source.tree:
            rest = self._rest_of_site(origin.source.tree, site)
            if (target.label and rest.has_label(target.label)) or (target.address and rest.has_page(target.address)):
                return None
        if target.label and link.lookup == "label":
            is_sure = site.is_known and site.is_placed and not site.adds_labels
            return _NO_LABEL if is_sure else _PERHAPS_NO_LABEL
        if target.doubt:
            return _Fault("uncertain-link", f"{target.doubt}. Try it on the site, or link to the file.")
        if not target.must_exist:
            return None
        if exists:
            fault = self._anchor_fault(target, origin)
        else:
            fault = _Fault("broken-link", "leads to no file. Correct the path, or remove it.")
        if fault and origin.path in self._included_paths:
            return _Fault(
                "uncertain-link", "leads nowhere from here, though it may from a page that includes this one."
            )
        return fault

    @cached_property
    def _included_paths(self) -> set[str]:
        return {include.path for entry in self.catalog.entries for include in flattened(entry.file.includes)}

    def _anchor_fault(self, target: Target, origin: Entry) -> _Fault | None:
        document = self._document_at(target, origin.document.site) if target.anchor else None
        if document is None or not document.body or has_anchor(document, target):
            return None
        where = "This file" if target.entry is origin else "That file"
        if self._has_includes(document) and not _are_includes_read(target.entry):
            return _Fault("uncertain-link", f"may be broken. {where} has no such heading, unless in what it includes.")
        return _Fault("broken-anchor", f"is broken. {where} has no such heading. {self.anchor_fix(document, target)}")

    def _document_at(self, target: Target, site: Site) -> Document | None:
        if target.entry:
            return target.entry.document
        if target.source and target.source.tree and target.path and is_markdown(target.path):
            return self._outside(target.source.tree, target.path, site if site.governs(target.path) else UNKNOWN)
        return None

    def anchor_fix(self, document: Document, target: Target) -> str:
        self._suggestions_left -= 1
        if self._suggestions_left > 0:
            for guess in nearest(target.anchor or "", document.outline.anchors, 1):
                return f"Did you mean #{guess}?"
        return "Correct the anchor, or restore the heading."


def has_anchor(document: Document, target: Target) -> bool:
    anchor = target.anchor or ""
    if anchor.lower() == "top" or document.site.makes_up_anchor(anchor):
        return True
    return document.outline.has_anchor(anchor)


def _has_includes(document: Document) -> bool:
    """Whether the site fills in text here, which can have headings of its own. Code cannot."""
    directives = (one for one in find_directives(document) if one.generator and (one.is_certain or "." in one.path))
    return any(not directive.is_in_code and directive.language is None for directive in directives)


def _are_includes_read(entry: Entry | None) -> bool:
    includes = [one for one in flattened(entry.searched_includes if entry else ()) if one.directive.generator]
    return bool(includes) and not any(include.problem for include in includes)


def _read_document(tree: Tree, path: str, site: Site) -> Document | None:
    file = tree.file(path)
    if file is None:
        return None
    data = next(tree.read([file], MAX_BYTES + 1))
    return parse_page(data, path, site) if isinstance(data, bytes) else None

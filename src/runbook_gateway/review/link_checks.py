"""Checks that the links in runbooks lead somewhere."""

import re
from collections.abc import Iterator
from functools import cache

from runbook_gateway.catalog.catalog import Catalog
from runbook_gateway.catalog.links import LinkResolver, Target
from runbook_gateway.catalog.state import Entry
from runbook_gateway.documents.document import MAX_BYTES, Document, parse_document
from runbook_gateway.documents.outline import Link
from runbook_gateway.ids import is_markdown
from runbook_gateway.problems import Problem
from runbook_gateway.review.findings import Finding, finding
from runbook_gateway.sources.trees import Tree, relative_to
from runbook_gateway.text import nearest, shorten

_TEMPLATED = re.compile(r"\{\{|\{%|<%|\$\{|\$[A-Z]")
# Suggesting is for authors with a few mistakes; it must not make a thousand of them slow.
_MAX_SUGGESTIONS = 50


class LinkChecker:
    def __init__(self, catalog: Catalog) -> None:
        self.catalog = catalog
        self.links = LinkResolver(catalog)
        # By the path of the file that holds a link and the link as written: the runbook it leads to, or None.
        self.pointers: dict[tuple[str, str], Entry | None] = {}
        self._outside = cache(_read_document)
        self._suggestions_left = _MAX_SUGGESTIONS

    def in_runbook(self, entry: Entry) -> Iterator[Finding]:
        # Nobody follows a retired runbook's links.
        for link in entry.document.outline.links if entry.document.meta.status != "retired" else ():
            target = None if _TEMPLATED.search(link.target) else self.links.in_runbook(link, entry)
            if target and (cause := self._fault(link, target, entry)):
                problem = Problem(cause[0], entry.document.line_at(link.offset), cause[1])
                yield finding(entry.path, problem, link.href)
            if target and (target.entry or not is_there(target)):
                self.pointers[entry.path, link.href] = target.entry

    def _fault(self, link: Link, target: Target, origin: Entry) -> tuple[str, str] | None:
        described = f"The {'image' if link.is_image else 'link'} {shorten(link.href, 200)!r}"
        document = target.entry and target.entry.document
        if target.entry and target.entry.is_retired:
            replacement = self.catalog.replacement(target.entry)
            fix = f"Link to {replacement.path} instead." if replacement else "Remove it."
            return "retired-link", f"{described} leads to a retired runbook. {fix}"
        if not target.must_exist:
            return None
        if not target.entry:
            if not is_there(target):
                return "broken-link", f"{described} leads to no file. Correct the path, or remove it."
            if target.anchor and target.source and target.source.tree and is_markdown(target.path or ""):
                document = self._outside(target.source.tree, target.path)
        if target.anchor and document and document.body and not has_anchor(document, target):
            where = "This file" if target.entry is origin else "That file"
            return (
                "broken-anchor",
                f"{described} is broken. {where} has no such heading. {self.anchor_fix(document, target)}",
            )
        return None

    def anchor_fix(self, document: Document, target: Target) -> str:
        self._suggestions_left -= 1
        guesses = nearest(target.anchor or "", document.outline.anchors, 1) if self._suggestions_left > 0 else []
        return f"Did you mean #{guesses[0]}?" if guesses else "Correct the anchor, or restore the heading."


def is_there(target: Target) -> bool:
    source, path = target.source, target.path
    if not source or not source.tree or path is None:
        return False
    if source.checkout and relative_to("", path) is None:
        # Above the repository's root lie the forge's own pages, such as ../../issues.
        return not is_markdown(path)
    return source.tree.exists(path) or (not is_markdown(path) and source.tree.exists(path + ".md"))


def has_anchor(document: Document, target: Target) -> bool:
    anchor = target.anchor or ""
    if anchor.lower() == "top" or document.outline.has_anchor(anchor):
        return True
    # GitLab has long merged runs of hyphens in its anchors.
    forges = target.source.checkout.forges if target.source and target.source.checkout else ()
    is_gitlab = any(forge.kind == "gitlab" for forge in forges)
    return is_gitlab and any(re.sub("-+", "-", known) == anchor for known in document.outline.anchors)


def _read_document(tree: Tree, path: str) -> Document | None:
    file = tree.file(path)
    data = next(tree.read([file], MAX_BYTES + 1)) if file else None
    return parse_document(data) if isinstance(data, bytes) else None

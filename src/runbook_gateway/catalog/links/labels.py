"""Labels, such as MyST's `(undo)=`, which a link may name from any page of their site."""

from collections import defaultdict
from functools import cached_property

from runbook_gateway.catalog.catalog import Catalog
from runbook_gateway.catalog.includes import pages_in
from runbook_gateway.catalog.links.targets import Target
from runbook_gateway.catalog.state import Entry
from runbook_gateway.documents.document import Document


class Labels:
    def __init__(self, catalog: Catalog) -> None:
        self._catalog = catalog

    def target(self, label: str, origin: Entry) -> Target | None:
        """The page that holds the link comes first, as some sites let each page have a label of one name."""
        holders = sorted(self._by_name.get(label.lower(), []), key=lambda holder: holder[0] is not origin)
        for entry, page, spelling in holders:
            is_same_site = entry.source.tree == origin.source.tree and page.site == origin.document.site
            if is_same_site and page is entry.document and page.header.values.get("label") == spelling:
                return Target(entry.source, entry.path, entry, None)
            # The index parses nothing, and so also has the examples in code blocks.
            if is_same_site and spelling in page.outline.anchors:
                return Target(entry.source, entry.path, entry, spelling)
        return None

    @cached_property
    def _by_name(self) -> dict[str, list[tuple[Entry, Document, str]]]:
        index = defaultdict(list)
        for entry in self._catalog.entries:
            for page in (entry.document, *pages_in(entry.searched_includes)):
                for label in page.site.labels_in(page.body):
                    index[label.lower()].append((entry, page, label))
            of_whole_page = entry.document.header.values.get("label")
            if entry.document.site.has_labels and isinstance(of_whole_page, str):
                index[of_whole_page.lower()].append((entry, entry.document, of_whole_page))
        return dict(index)

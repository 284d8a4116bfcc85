"""What a docs site has outside the sources. Only `check` reads it, so as not to report links that lead there."""

from collections.abc import Iterator
from functools import cached_property

from runbook_gateway.catalog.links.site_pages import page_of
from runbook_gateway.documents import front_matter
from runbook_gateway.documents.document import MAX_BYTES, clean
from runbook_gateway.generators.site import Site
from runbook_gateway.ids import is_markdown, is_unsupported
from runbook_gateway.paths import lies_in, relative_to
from runbook_gateway.sources.trees import Tree


class RestOfSite:
    def __init__(self, tree: Tree, site: Site) -> None:
        self._tree = tree
        self._site = site

    def has_label(self, label: str) -> bool:
        return self._site.has_labels and label.lower() in self._labels

    def has_page(self, address: str) -> bool:
        """`address` starts at the site's folder of pages."""
        return self._site.is_known and page_of(address) in self._addresses

    @cached_property
    def _labels(self) -> set[str]:
        return {label.lower() for _, text in self._pages() for label in self._site.labels_in(text)}

    @cached_property
    def _addresses(self) -> set[str]:
        addresses = set()
        for path, text in self._pages():
            header = front_matter.split(text).header
            page = page_of(relative_to(self._site.folder, path) or path)
            addresses.update([page, *self._site.addresses(page, header.values), *header.meta.aliases])
        return set(map(page_of, addresses))

    def _pages(self) -> Iterator[tuple[str, str]]:
        try:
            files = self._tree.files(self._site.folder, self._is_page)
        except OSError:
            return
        for file, data in zip(files, self._tree.read(files, MAX_BYTES), strict=True):
            if isinstance(data, bytes):
                yield file.path, clean(data).decode(errors="replace")

    def _is_page(self, path: str) -> bool:
        is_copy = "node_modules/" in path or any(lies_in(folder, path) for folder in self._site.copies)
        return not is_copy and (is_markdown(path) or is_unsupported(path) or path.endswith(".html"))

"""The links in a page's includes, and where each starts from."""

from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from runbook_gateway.catalog.includes import Include
from runbook_gateway.documents.markdown.outline import Link
from runbook_gateway.ids import nfc

# Each may take dozens of looks at the disk.
_MAX_LINKS = 5000


class IncludedLink(NamedTuple):
    link: Link
    # The file whose folder it starts from, if that is not the runbook as it is today.
    start: str | None
    # The file that it is written in, and the page's own include that leads there.
    holder: Include
    outermost: Include


def included_links(includes: tuple[Include, ...], start: str | None = None) -> Iterator[IncludedLink]:
    """`start` is that of the page's own links."""
    return islice(_links_of(includes, start, outermost=None), _MAX_LINKS)


def _links_of(includes: tuple[Include, ...], start: str | None, outermost: Include | None) -> Iterator[IncludedLink]:
    for include in includes:
        if include.page is None:
            continue
        own_start = nfc(include.real) if include.directive.keeps_own_links else start
        for link in include.page.outline.links:
            yield IncludedLink(link, own_start, include, outermost or include)
        yield from _links_of(include.nested, own_start, outermost or include)

"""The pages that alert rules link to, found before any source or site address is known."""

from collections import defaultdict

from runbook_gateway.catalog.links.site_pages import page_of
from runbook_gateway.catalog.links.targets import Address
from runbook_gateway.documents.alerts.names import name_key
from runbook_gateway.documents.alerts.rules import AlertRule


def linked_pages(rules: list[AlertRule], pages: list[str]) -> set[str]:
    """A link leads to the page whose path ends most like it, unless several do."""
    by_ending = defaultdict(list)
    for path in pages:
        for ending in _endings(page_of(path)):
            by_ending[ending].append(path)

    linked = set()
    for rule in rules:
        link = rule.filled_link({})
        address = Address.parse(link) if link else None
        if address is None:
            continue
        wanted = page_of(address.path)
        shared = [ending for ending in _endings(wanted) if ending in by_ending]
        if not shared or len(by_ending[shared[0]]) > 1:
            continue
        ending = shared[0]
        page = by_ending[ending][0]
        # One shared word can be chance, as with etcd.io/op-guide/maintenance and our docs/maintenance.md.
        if "/" in ending or ending in (wanted, page_of(page)) or name_key(ending) == name_key(rule.name):
            linked.add(page)
    return linked


def _endings(page: str) -> list[str]:
    """The longest comes first: a/b/c, b/c and c."""
    parts = page.split("/")
    return ["/".join(parts[start:]) for start in range(len(parts)) if page]

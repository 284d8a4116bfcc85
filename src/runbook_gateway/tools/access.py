"""Who is asking, and which services the access rules grant them."""

from dataclasses import dataclass

from runbook_gateway.catalog.catalog import Visibility
from runbook_gateway.settings import AccessRule
from runbook_gateway.text import name_matches


@dataclass(frozen=True)
class Caller:
    # Stable and unique: it keys the rate limit and binds request state.
    id: str
    # For people, in incident timelines.
    name: str
    readable: Visibility = None
    writable: Visibility = None
    # Why this caller may see less than they expect.
    note: str | None = None

    def may_record(self, service: str) -> bool:
        return self.writable is None or name_matches(service, self.writable)


def grants(rules: tuple[AccessRule, ...] | None, groups: frozenset[str]) -> tuple[Visibility, Visibility]:
    """The services that members of these groups may read, and may record incidents for."""
    if rules is None:
        return None, None
    matching = [rule for rule in rules if "*" in rule.groups or groups.intersection(rule.groups)]
    readable = frozenset(pattern for rule in matching for pattern in rule.services)
    writable = frozenset(pattern for rule in matching if rule.record_incidents for pattern in rule.services)
    return None if "*" in readable else readable, writable

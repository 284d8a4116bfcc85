"""Who is asking, and which services the access rules grant them."""

import getpass
import math
from dataclasses import dataclass
from typing import NamedTuple

from runbook_gateway.catalog.catalog import Visibility
from runbook_gateway.settings import AccessRule
from runbook_gateway.text import name_matches

_EVERY = "*"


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
    is_signed_in: bool = False
    # Their token's end, in epoch seconds.
    expires_at: float = math.inf

    def may_record(self, service: str) -> bool:
        return self.writable is None or name_matches(service, self.writable)


def local_caller() -> Caller:
    """Whoever runs the gateway on their own machine. They read everything."""
    try:
        return Caller("local", getpass.getuser())
    except (OSError, KeyError):
        return Caller("local", "local")


class Grants(NamedTuple):
    """Patterns of service IDs. None is every service."""

    readable: Visibility
    # For recording incidents.
    writable: Visibility


def grants(rules: tuple[AccessRule, ...] | None, groups: frozenset[str]) -> Grants:
    """What the rules give to someone who is in these groups."""
    if rules is None:
        return Grants(readable=None, writable=None)
    readable: set[str] = set()
    writable: set[str] = set()
    for rule in rules:
        if _EVERY in rule.groups or groups.intersection(rule.groups):
            readable.update(rule.services)
            if rule.record_incidents:
                writable.update(rule.services)
    if _EVERY in readable:
        return Grants(readable=None, writable=frozenset(writable))
    return Grants(frozenset(readable), frozenset(writable))

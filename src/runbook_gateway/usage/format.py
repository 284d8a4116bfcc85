"""One line of the usage log. docs/usage-log.md explains the fields."""

from typing import Literal

from typing_extensions import TypedDict

# Raise it only together with a tested way to read the earlier formats.
FORMAT = 1
# Tells these lines from the others on stderr.
EVENT = "usage"
Kind = Literal["alert", "search", "service"]


class LoggedLookup(TypedDict):
    tool: str
    kind: Kind
    # The alert's name, the query, or the ID that was asked for.
    text: str
    # "ok", or the error's code.
    outcome: str
    # The IDs of the runbooks that were offered, best first.
    returned: list[str]
    # The ID of the runbook whose text the caller got.
    read: str | None
    # What was looked for and not found. One notification can hold several alerts.
    missed: list[str]


class UsageLine(LoggedLookup):
    format: int
    event: str
    time: str
    # A pseudonym.
    caller: str

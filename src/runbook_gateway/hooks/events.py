"""What a hook is told, and what it answers, in no client's format."""

from enum import Enum, auto
from typing import NamedTuple


class PromptEvent(NamedTuple):
    """The operator has sent a prompt."""

    text: str


class ShellEvent(NamedTuple):
    """The model is about to run a command."""

    # None if the event holds no command where we expect one.
    command: str | None


class Briefing(NamedTuple):
    """The runbooks for the alerts in a prompt."""

    for_model: str
    for_operator: str


class Concern(Enum):
    # It is a runbook's command.
    NONE = auto()
    # It is a runbook's command, and worth a question where the client can ask one.
    DESTRUCTIVE = auto()
    # It is no runbook's command, or that could not be checked. It must not run unless the operator agrees.
    UNVERIFIED = auto()


class Verdict(NamedTuple):
    """What there is to say about a shell command. It never amounts to permission."""

    concern: Concern
    message: str

"""What a tool declares about itself, so that the server need not guess."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from enum import Enum, auto
from typing import Any

from runbook_gateway.settings import Settings
from runbook_gateway.tools.arguments import Arguments
from runbook_gateway.tools.view import CallerView


class Cost(Enum):
    """Where a request is answered. Each kind of slow work has threads of its own, so that none starves another."""

    # Over sooner than a hop to another thread would be.
    INLINE = auto()
    WORKER = auto()
    # May wait for the index to be built.
    SEARCH = auto()
    # May parse a large page, or wait for its parse.
    PARSE = auto()
    # Starts Git processes.
    GIT = auto()
    # Compares a long proposal with a runbook's commands.
    COMPARE = auto()


def costing(cost: Cost) -> Callable[[CallerView, Any], Cost]:
    """For a tool whose cost does not depend on the request."""
    return lambda view, arguments: cost


def always(settings: Settings) -> bool:
    return True


def never(settings: Settings) -> bool:
    return False


def no_citation(result: Any) -> None:
    return None


@dataclass(frozen=True, kw_only=True)
class ToolDescription:
    """What a client is told."""

    name: str
    title: str
    description: str
    arguments: type[Arguments]
    result: type


@dataclass(frozen=True, kw_only=True)
class Tool(ToolDescription):
    run: Callable[[CallerView, Any], Mapping[str, Any]]
    cost: Callable[[CallerView, Any], Cost]
    # Whether one snapshot always gives one caller the same answer to the same request.
    is_cacheable: Callable[[Settings], bool] = never
    # Takes from a result the citation that the audit log records.
    citation: Callable[[Any], str | None] = no_citation

    def answer(self, view: CallerView, given: Arguments) -> Mapping[str, Any]:
        """Raises Refusal."""
        with view.using_git():
            return self.run(view, given)

"""Completing the arguments of prompts and resource templates."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

import mcp_types as types

from runbook_gateway.errors import Refusal
from runbook_gateway.ids import RunbookId, fold
from runbook_gateway.tools.read_runbook import ReadArguments, cost_of_reading
from runbook_gateway.tools.table import run_tool
from runbook_gateway.tools.tool import Cost, costing
from runbook_gateway.tools.view import CallerView

_MAX_VALUES = 100


class Completer(NamedTuple):
    """Both functions take the runbook that the other arguments name, as far as they are filled in."""

    choices: Callable[[CallerView, RunbookId], Iterable[str]]
    cost: Callable[[CallerView, RunbookId], Cost] = costing(Cost.WORKER)

    def complete(self, view: CallerView, chosen: RunbookId, typed: str) -> types.Completion:
        try:
            choices = dict.fromkeys(self.choices(view, chosen))
        except Refusal:
            return types.Completion(values=[], total=0, has_more=False)
        start = fold(typed)
        values = [choice for choice in choices if fold(choice).startswith(start)]
        return types.Completion(values=values[:_MAX_VALUES], total=len(values), has_more=len(values) > _MAX_VALUES)


def _runbooks(view: CallerView, chosen: RunbookId) -> list[str]:
    members = view.catalog.services.get(chosen.service, {}).values()
    return [entry.id.runbook for entry in members if entry.id.runbook and entry.is_served]


def _sections(view: CallerView, chosen: RunbookId) -> list[str]:
    document = view.served(chosen.service, chosen.runbook).document
    return [section.anchor for section in document.outline.sections]


def _cost_of_sections(view: CallerView, chosen: RunbookId) -> Cost:
    return cost_of_reading(view, ReadArguments.model_construct(service=chosen.service, runbook=chosen.runbook))


def _revisions(view: CallerView, chosen: RunbookId) -> list[str]:
    history = run_tool(view, "runbook_history", service=chosen.service, runbook=chosen.runbook)
    return [row["revision"] for row in history["revisions"]]


_REVISIONS = Completer(_revisions, costing(Cost.GIT))
_NOTHING = Completer(lambda view, chosen: [], costing(Cost.INLINE))
_COMPLETERS = {
    "service": Completer(lambda view, chosen: view.catalog.served_services),
    "runbook": Completer(_runbooks),
    "section": Completer(_sections, _cost_of_sections),
    "revision": _REVISIONS,
    "from_revision": _REVISIONS,
    "to_revision": _REVISIONS,
    "alert": Completer(lambda view, chosen: view.alerts.names),
}


def completer_for(argument: str) -> Completer:
    return _COMPLETERS.get(argument, _NOTHING)


def chosen_runbook(params: types.CompleteRequestParams) -> RunbookId:
    if params.context is None or params.context.arguments is None:
        return RunbookId("")
    filled_in = params.context.arguments
    return RunbookId(filled_in.get("service", ""), filled_in.get("runbook") or None)

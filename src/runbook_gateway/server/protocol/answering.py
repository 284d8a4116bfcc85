"""Answering from runbooks: on the right thread, from the right snapshot, and into the usage log."""

import asyncio
from collections.abc import Callable
from typing import Any, NamedTuple

from runbook_gateway.errors import Refusal
from runbook_gateway.runtime.runtime import Runtime
from runbook_gateway.server.logs import Logs
from runbook_gateway.server.protocol.workers import Workers
from runbook_gateway.tools.access import Caller
from runbook_gateway.tools.tool import Cost
from runbook_gateway.tools.view import CallerView
from runbook_gateway.usage.lookups import Json


class Question(NamedTuple):
    """A call of a read tool, a prompt, or the reading of a resource."""

    name: str
    # As the client sent them.
    given: Json
    # As `cost` and `answer` take them.
    arguments: Any
    cost: Callable[[CallerView, Any], Cost]
    answer: Callable[[CallerView, Any], Json]


class Answerer:
    def __init__(self, runtime: Runtime, logs: Logs, workers: Workers) -> None:
        self._runtime = runtime
        self._logs = logs
        self._workers = workers

    async def answer(self, caller: Caller, question: Question) -> Json:
        """Raises Refusal."""
        try:
            if self._runtime.awaits_first_fetch:
                result = await self._answer_at_start(caller, question)
            else:
                result = await self._answer_now(caller, question)
        except Refusal as refusal:
            self._logs.note_answer(caller, question.name, question.given, refusal.as_json())
            raise
        self._logs.note_answer(caller, question.name, question.given, result)
        return result

    async def _answer_now(self, caller: Caller, question: Question) -> Json:
        view = self._runtime.snapshot.view(caller.readable)
        cost = question.cost(view, question.arguments)
        return await self._workers.run(cost, question.answer, view, question.arguments)

    async def _answer_at_start(self, caller: Caller, question: Question) -> Json:
        """Wait briefly for a remote's first fetch, but only if the answer lacks something without it."""
        try:
            result = await self._answer_now(caller, question)
            if not _lacks_a_source(result):
                return result
        except Refusal as refusal:
            if not _lacks_a_source(refusal.as_json()):
                raise
        await asyncio.to_thread(self._runtime.wait_for_first_fetch)
        return await self._answer_now(caller, question)


def _lacks_a_source(answer: Json) -> bool:
    # `triage_alert` wraps a tool's answer.
    answer = answer.get("lookup", answer)
    return answer.get("error") == "source_unavailable" or bool(answer.get("partial"))

"""Running slow work off the event loop."""

from collections.abc import Callable
from typing import Any, TypeVar

import anyio.to_thread

from runbook_gateway.tools.tool import Cost

_Result = TypeVar("_Result")
_THREADS_FOR_ORDINARY_WORK = 8
_THREADS_FOR_SLOW_WORK = 2


class Workers:
    """A bounded share of threads for each cost, so that one kind of slow work cannot starve another."""

    def __init__(self) -> None:
        self._shares = {cost: anyio.CapacityLimiter(_THREADS_FOR_SLOW_WORK) for cost in Cost}
        self._shares[Cost.WORKER] = anyio.CapacityLimiter(_THREADS_FOR_ORDINARY_WORK)

    async def run(self, cost: Cost, function: Callable[..., _Result], *arguments: Any) -> _Result:
        if cost is Cost.INLINE:
            return function(*arguments)
        return await anyio.to_thread.run_sync(function, *arguments, limiter=self._shares[cost])

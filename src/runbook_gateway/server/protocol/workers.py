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

    def __init__(self, may_hang: bool = False) -> None:
        """With `may_hang`, a request that is cancelled leaves its thread behind instead of waiting for it."""
        self._may_hang = may_hang
        self._shares = {cost: anyio.CapacityLimiter(_THREADS_FOR_SLOW_WORK) for cost in Cost}
        self._shares[Cost.WORKER] = anyio.CapacityLimiter(_THREADS_FOR_ORDINARY_WORK)

    async def run(self, cost: Cost, function: Callable[..., _Result], *arguments: Any) -> _Result:
        if cost is Cost.INLINE:
            return function(*arguments)
        share = self._shares[cost]
        return await anyio.to_thread.run_sync(function, *arguments, limiter=share, abandon_on_cancel=self._may_hang)

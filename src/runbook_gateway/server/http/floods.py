"""Keeping a flood of refused requests from holding up the callers who are let in.

Behind a proxy, good and bad callers share an address, so nobody can be shut out before their token is checked.
Instead, a refusal in a flood is sent late. A connection waits for it, and meanwhile costs nothing.
"""

import asyncio
import logging
import random

from runbook_gateway.server.http.rate_limit import RateLimit

logger = logging.getLogger(__name__)
PROMPT_REFUSALS_PER_SECOND = 50
# Spread out, or the same connections would all come back at once.
_SHORTEST_DELAY_SECONDS = 0.5
_LONGEST_DELAY_SECONDS = 1.5


class FloodBrake:
    def __init__(self) -> None:
        self._refusals = RateLimit(PROMPT_REFUSALS_PER_SECOND, seconds=1)
        self._warnings = RateLimit(1, seconds=60)

    async def hold_back_refusal(self) -> bool:
        """Whether there is a flood, in which case this has waited."""
        if self._refusals.count() is None:
            return False
        if self._warnings.count() is None:
            logger.warning(
                "More than %d requests a second are being refused. The rest are answered late, and are counted in "
                "/metrics instead of being logged.",
                PROMPT_REFUSALS_PER_SECOND,
            )
        await asyncio.sleep(random.uniform(_SHORTEST_DELAY_SECONDS, _LONGEST_DELAY_SECONDS))
        return True

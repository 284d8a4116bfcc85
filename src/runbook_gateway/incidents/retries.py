"""Knowing a request that a proxy has sent again, perhaps to another replica.

A proxy repeats a request byte for byte. A client that means to ask twice gives the second request a new JSON-RPC id.
"""

import hashlib
import hmac
import time
from typing import NamedTuple

# Longer than proxies wait before they try another replica.
_PERIOD_SECONDS = 300


def fingerprint_of(principal: str, body: bytes) -> str:
    return hashlib.sha256(principal.encode(errors="replace") + b"\0" + body).hexdigest()[:32]


class CandidateIds(NamedTuple):
    now: str
    # What a first attempt would have chosen a little earlier, or on a replica whose clock is ahead.
    nearby: list[str]


def candidate_ids(key: bytes, fingerprint: str, repeat: int) -> CandidateIds:
    """A new incident's ID comes from its request, so that every replica picks the same. The key keeps it secret."""

    def id_in(period: int) -> str:
        return hmac.digest(key, f"{fingerprint} {period} {repeat}".encode(), "sha256").hex()[:32]

    period = int(time.time() // _PERIOD_SECONDS)
    return CandidateIds(id_in(period), [id_in(period - 1), id_in(period + 1)])

"""Why a caller was not signed in."""

from typing import Literal

DenialCode = Literal["unauthorized", "invalid_token", "insufficient_scope", "unavailable"]
_STATUSES = {"unauthorized": 401, "invalid_token": 401, "insufficient_scope": 403, "unavailable": 503}


class Denied(Exception):
    """The message goes into a header, and never repeats anything from the token."""

    def __init__(self, code: DenialCode, message: str) -> None:
        super().__init__(message)
        self.code = code
        self.message = message
        self.status = _STATUSES[code]

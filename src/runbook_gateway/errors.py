"""The two ways in which the gateway says no."""

from collections.abc import Iterable
from typing import Any


class SetupError(Exception):
    """Wrong usage or configuration. The message gives the cause and the fix."""


class Refusal(Exception):
    """A request that has no honest answer. `code` is one of the documented error codes."""

    def __init__(self, code: str, message: str, suggestions: Iterable[str] = (), **details: Any) -> None:
        super().__init__(message)
        self.code = code
        self.message = message
        self.suggestions = list(suggestions)
        self.details = details

    def as_json(self) -> dict[str, Any]:
        return {"error": self.code, "message": self.message, "suggestions": self.suggestions, **self.details}

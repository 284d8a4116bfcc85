"""What can be wrong with a runbook. docs/rules.md explains each kind of problem."""

from dataclasses import dataclass
from typing import Literal

Severity = Literal["error", "warning"]

UNSUPPORTED = "unsupported-format"
# A file with one of these is not served.
INVALIDATING = (
    UNSUPPORTED,
    "unreadable",
    "too-large",
    "not-utf8",
    "front-matter",
    "no-body",
    "conflict-markers",
    "hidden-text",
    "bad-id",
    "duplicate-id",
    "service-not-allowed",
)
_ERRORS = (
    "bad-date",
    "credential",
    "broken-link",
    "broken-anchor",
    "broken-include",
    "unclosed-fence",
    "bad-replacement",
    "bad-alias",
    "policy",
    "alert-link",
    "revision-unchanged",
    "revision-reused",
    "removed-in-use",
)
_WARNINGS = (
    UNSUPPORTED,
    "submodule-skipped",
    "include-not-served",
    "ambiguous-include",
    "review-overdue",
    "near-miss-key",
    "repeated-key",
    "yaml-comment",
    "unknown-status",
    "retired-link",
    "uncertain-link",
    "placeholder",
    "suspicious-command",
    "alert-without-runbook",
    "alert-conflict",
    "unknown-alert",
    "rule-file-skipped",
    "removed",
)
SEVERITIES: dict[str, Severity] = {
    **dict.fromkeys(INVALIDATING + _ERRORS, "error"),
    **dict.fromkeys(_WARNINGS, "warning"),
}


@dataclass(frozen=True, slots=True)
class Problem:
    """Something wrong in one file. The message gives the cause and the fix."""

    # Its name in docs/rules.md, which users know as a rule of `check`.
    kind: str
    line: int | None
    message: str

    def at(self, path: str) -> str:
        return f"{path}:{self.line}: {self.message}" if self.line else f"{path}: {self.message}"

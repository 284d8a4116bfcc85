"""What a runbook's front matter says, once it has been read."""

import re
from dataclasses import dataclass, field
from datetime import date
from functools import lru_cache
from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field

from runbook_gateway.dates import Period
from runbook_gateway.problems import Problem
from runbook_gateway.text import nearest

Status = Literal["active", "draft", "deprecated", "retired"]


def _as_list(value: Any) -> Any:
    if isinstance(value, str):
        value = value.split(",")
    if not isinstance(value, list):
        return value
    return [item for item in value if item and str(item).strip()]


def _unchanged(value: Any) -> Any:
    return value


_List = Annotated[tuple[str, ...], BeforeValidator(_as_list, json_schema_input_type=str | list[str])]
# For editors, which should accept another tool's status, and whose YAML parser sees `revision: 3` as a number.
_Status = Annotated[Status, BeforeValidator(_unchanged, json_schema_input_type=Status | str)]
_Label = Annotated[str, BeforeValidator(_unchanged, json_schema_input_type=str | float)]


class FrontMatter(BaseModel):
    """A runbook's front matter. Every key is optional, and other keys are allowed."""

    model_config = ConfigDict(frozen=True, str_strip_whitespace=True)

    service: str | None = Field(None, description="The service ID. By default, from the path.")
    title: str | None = Field(None, description="By default the first # heading, else the file name.")
    revision: _Label | None = Field(None, description="The team's own label. By default, the digest.")
    owner: _List = ()
    summary: str | None = Field(None, description="By default, `description`.")
    tags: _List = ()
    alerts: _List = Field(
        (), description="Names of the alerts that this runbook answers, or globs such as ReplicaLag*."
    )
    status: _Status = "active"
    replaced_by: str | None = Field(None, description="The ID of the runbook to use instead.")
    aliases: _List = Field((), description="Former IDs, or docs-site paths that start with /, ./ or ../.")
    last_reviewed: str | None = Field(None, description="A date, such as 2026-11-03.")
    review_every: str | None = Field(None, description="A period, such as 180 days.")
    stale_after: str | None = Field(None, description="The date after which a review is overdue.")


KNOWN_KEYS = frozenset(FrontMatter.model_fields)
_SPELLINGS = {"last_reviewed_on": "last_reviewed", "review_in": "review_every"}
# Other tools' keys that happen to look like ours.
_NOT_MISSPELT = frozenset(("subtitle", "reviewer", "reviewers", "last_reviewed_by", "replaces", "version", "services"))
_WORD_BREAK = re.compile(r"[\s-]+|(?<=[a-z])(?=[A-Z])")
_NEAR_MISS_SCORE = 80
# Such as service_id or servicenow, which say something else about a service.
_LONGER_THAN_SERVICE = re.compile(r"service\w{2,}")


@dataclass(frozen=True, slots=True)
class Header:
    meta: FrontMatter = field(default_factory=FrontMatter)
    # Every key in its standard spelling, unknown ones included.
    values: dict[str, Any] = field(default_factory=dict)
    lines: dict[str, int] = field(default_factory=dict)
    problems: tuple[Problem, ...] = ()
    last_reviewed: date | None = None
    review_every: Period | None = None
    stale_after: date | None = None
    # A `service` that has no effect where or as it is written.
    ignored_service: Problem | None = None
    # For each key that has two different values, why the file is invalid if that key is read.
    contested: dict[str, Problem] = field(default_factory=dict)

    def review_due(self, default_period: Period | None) -> date | None:
        if any(problem.kind == "bad-date" for problem in self.problems):
            return None
        deadlines = []
        period = self.review_every or default_period
        if period and self.last_reviewed:
            deadlines.append(period.after(self.last_reviewed))
        if self.stale_after:
            deadlines.append(self.stale_after)
        return min(deadlines, default=None)

    def near_misses(self) -> list[Problem]:
        problems = []
        for key in self.values:
            meant = _meant_by(key)
            if meant and meant not in self.values:
                message = f"The key {key!r} is ignored. Did you mean {meant!r}?"
                problems.append(Problem("near-miss-key", self.lines[key], message))
        return problems

    @property
    def misspelt_service(self) -> Problem | None:
        """Why the file must not be served where its service decides who may read it."""
        if self.meta.service:
            return None
        cause = self.ignored_service
        for key in self.lines:
            if _meant_by(key) == "service" and not _LONGER_THAN_SERVICE.fullmatch(key):
                cause = Problem("near-miss-key", self.lines[key], f"The key {key!r} looks like a misspelt 'service'.")
        if cause is None:
            return None
        message = f"{cause.message} The service decides who may read this file, so correct that first."
        return Problem("front-matter", cause.line, message)


NO_HEADER = Header()


@lru_cache(maxsize=1024)
def standard_key(key: str) -> str:
    key = _WORD_BREAK.sub("_", key.strip()).lower()
    return _SPELLINGS.get(key, key)


@lru_cache(maxsize=1024)
def _meant_by(key: str) -> str | None:
    """The key of ours that an unknown one is a misspelling of."""
    if key in KNOWN_KEYS or key in _NOT_MISSPELT:
        return None
    for known in KNOWN_KEYS:
        if sorted(known) == sorted(key):
            return known
    guesses = nearest(key, KNOWN_KEYS, limit=1, cutoff=_NEAR_MISS_SCORE)
    return guesses[0] if guesses else None

"""What each tool accepts. The CLI's requests are checked by the same models."""

import json
from typing import Annotated, Any, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from runbook_gateway.errors import Refusal
from runbook_gateway.ids import MAX_ID_CHARS

# Gemini CLI adds this to every tool, and passes it on.
_CLIENTS_OWN = ("wait_for_previous",)


def _label_object(value: Any) -> Any:
    # Some bridges send an object as a string of JSON.
    try:
        value = json.loads(value) if isinstance(value, str) and len(value) < 65_536 else value
    except (ValueError, RecursionError):
        raise ValueError("must be an object of label names and values") from None
    if isinstance(value, dict):
        return {name: json.dumps(item) if isinstance(item, int | float) else item for name, item in value.items()}
    return value


def _not_boolean(value: Any) -> Any:
    if isinstance(value, bool):
        raise ValueError("must be a number")
    return value


def text_field(description: str, max_length: int = MAX_ID_CHARS) -> Any:
    return Field(description=description, max_length=max_length)


Service = Annotated[str, text_field("A service ID, exactly as listed.")]
Runbook = Annotated[str | None, text_field("The runbook's name, where the service has several.")]
Cursor = Annotated[str | None, text_field("The next_cursor of the previous page.", 100)]
CitationText = Annotated[str, text_field("Such as checkout@3fa91c07d2be#escalation.", 4000)]
_REVISION = "A digest, revision label or commit from this runbook's history."
_Label = Annotated[str, Field(max_length=4000)]


class Arguments(BaseModel):
    # An ignored typo, such as `name` for `runbook`, would answer with a different runbook.
    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)

    @classmethod
    def parse(cls, given: dict[str, Any]) -> Self:
        """Null and blank count as absent. Raises Refusal."""
        present = {
            name: value
            for name, value in given.items()
            if value is not None and name not in _CLIENTS_OWN and (not isinstance(value, str) or value.strip())
        }
        try:
            return cls.model_validate(present)
        except ValidationError as error:
            causes = []
            for item in error.errors()[:5]:
                cause = "no such argument" if item["type"] == "extra_forbidden" else item["msg"]
                causes.append(f"{str((item['loc'] or ['arguments'])[0])[:40]!a}: {cause.removeprefix('Value error, ')}")
            message = f"{'; '.join(causes)}. The arguments are: {', '.join(cls.model_fields)}."
            raise Refusal("invalid_arguments", message) from None


class ReadArguments(Arguments):
    service: Service
    runbook: Runbook = None
    section: Annotated[str | None, text_field("A section's anchor, to read only that.", 2000)] = None
    revision: Annotated[str | None, text_field(_REVISION + " By default, the current one.")] = None
    cursor: Cursor = None


class SearchArguments(Arguments):
    query: Annotated[str, text_field("The symptom in plain words, or a pasted error line.", 10_000)]
    service: Annotated[str | None, text_field("Search only this service.")] = None
    limit: Annotated[int, Field(ge=1, le=50, description="At most this many."), BeforeValidator(_not_boolean)] = 5


class AlertArguments(Arguments):
    alert: Annotated[str, text_field("The alert's name (labels.alertname).")]
    runbook_url: Annotated[str | None, text_field("The alert's runbook_url annotation, if any.", 4000)] = None
    labels: Annotated[
        dict[str, _Label], Field(max_length=200, description="The alert's labels."), BeforeValidator(_label_object)
    ] = {}


class ListArguments(Arguments):
    service: Annotated[str | None, text_field("Only this service.")] = None
    tag: Annotated[str | None, text_field("Only runbooks with this tag.")] = None
    owner: Annotated[str | None, text_field("Only runbooks with this owner.")] = None
    cursor: Annotated[str | None, text_field("The next_cursor of the previous page.", 8000)] = None


class HistoryArguments(Arguments):
    service: Service
    runbook: Runbook = None
    cursor: Cursor = None


class DiffArguments(Arguments):
    service: Service
    runbook: Runbook = None
    from_revision: Annotated[str, text_field(_REVISION)]
    to_revision: Annotated[str | None, text_field("By default, the current revision.")] = None


class VerifyArguments(Arguments):
    citation: CitationText
    quote: Annotated[str | None, text_field("Words said to be in the cited text.", 20_000)] = None

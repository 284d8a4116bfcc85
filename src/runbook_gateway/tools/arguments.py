"""What the tools' arguments have in common. The CLI's requests are checked by the same models."""

from typing import Annotated, Any, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError
from pydantic_core import ErrorDetails

from runbook_gateway.errors import Refusal
from runbook_gateway.ids import MAX_ID_CHARS

# Gemini CLI adds this to every tool, and passes it on.
_CLIENTS_OWN = ("wait_for_previous",)
_CAUSES_SHOWN = 5


def text_field(description: str, max_length: int = MAX_ID_CHARS) -> Any:
    return Field(description=description, max_length=max_length)


Service = Annotated[str, text_field("A service ID, exactly as listed.")]
Runbook = Annotated[str | None, text_field("The runbook's name, where the service has several.")]
Cursor = Annotated[str | None, text_field("The next_cursor of the previous page.", 100)]
CitationText = Annotated[str, text_field("Such as checkout@3fa91c07d2be#escalation.", 4000)]
REVISION_HELP = "A digest, revision label or commit from this runbook's history."


class Arguments(BaseModel):
    # An ignored typo, such as `name` for `runbook`, would answer with a different runbook.
    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)

    @classmethod
    def parse(cls, given: dict[str, Any]) -> Self:
        """Null and blank count as absent. Raises Refusal."""
        present = {name: value for name, value in given.items() if name not in _CLIENTS_OWN and not _is_blank(value)}
        try:
            return cls.model_validate(present)
        except ValidationError as error:
            causes = "; ".join(map(_cause, error.errors()[:_CAUSES_SHOWN]))
            raise Refusal("invalid_arguments", f"{causes}. The arguments are: {', '.join(cls.model_fields)}.") from None


def _is_blank(value: Any) -> bool:
    return value is None or (isinstance(value, str) and not value.strip())


def _cause(error: ErrorDetails) -> str:
    name = str(error["loc"][0]) if error["loc"] else "arguments"
    cause = error["msg"].removeprefix("Value error, ")
    if error["type"] == "extra_forbidden":
        cause = "no such argument"
    # The name is the caller's own text, so it is cut short and escaped.
    return f"{name[:40]!a}: {cause}"

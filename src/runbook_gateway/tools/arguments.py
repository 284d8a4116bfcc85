"""What the tools' arguments have in common. The CLI's requests are checked by the same models."""

from typing import Annotated, Any, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from runbook_gateway.errors import Refusal
from runbook_gateway.ids import MAX_ID_CHARS

# Gemini CLI adds this to every tool, and passes it on.
_CLIENTS_OWN = ("wait_for_previous",)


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

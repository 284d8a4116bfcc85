"""Tools' JSON Schemas, in the flat shape that every client copes with."""

from functools import cache
from typing import Any

from pydantic import TypeAdapter

from runbook_gateway.tools.tool import ToolDescription


def _plain(schema: Any, definitions: dict[str, Any]) -> Any:
    """Without $ref, which some clients mishandle, and without generated titles, which cost tokens."""
    if isinstance(schema, list):
        return [_plain(item, definitions) for item in schema]
    if not isinstance(schema, dict):
        return schema
    if "$ref" in schema:
        return _plain(definitions[schema["$ref"].rpartition("/")[2]], definitions)
    kept = {
        key: value
        for key, value in schema.items()
        if key != "$defs" and not (key == "title" and isinstance(value, str))
    }
    return {key: _plain(value, definitions) for key, value in kept.items()}


@cache
def input_schema(tool: ToolDescription) -> dict[str, Any]:
    generated = _plain(tool.arguments.model_json_schema(), {})
    properties = {}
    for name, field in generated["properties"].items():
        # An optional argument is simply not required: some clients mishandle nullable ones.
        kind = field.pop("anyOf", [{}])[0]
        properties[name] = kind | {key: value for key, value in field.items() if key != "default" or value}
    return {"type": "object", "properties": properties, "required": generated.get("required", [])}


@cache
def output_schema(tool: ToolDescription) -> dict[str, Any]:
    generated = TypeAdapter(tool.result).json_schema()
    schema: dict[str, Any] = _plain(generated, generated.get("$defs", {}))
    return schema

"""Tools as clients are told of them, with JSON Schemas in the flat shape that every client copes with."""

from functools import cache
from typing import Any

import mcp_types as types
from pydantic import TypeAdapter

from runbook_gateway.tools.tool import ToolDescription


def definition_of(tool: ToolDescription, writes: bool = False) -> types.Tool:
    annotations = types.ToolAnnotations(
        read_only_hint=not writes, destructive_hint=False, idempotent_hint=not writes, open_world_hint=False
    )
    return types.Tool(
        name=tool.name,
        title=tool.title,
        description=tool.description,
        input_schema=_input_schema(tool),
        output_schema=_output_schema(tool),
        annotations=annotations,
    )


def with_choices(schema: dict[str, Any], argument: str, choices: list[str]) -> dict[str, Any]:
    """A copy of an input schema, in which one argument is an enum."""
    properties = dict(schema["properties"])
    properties[argument] = properties[argument] | {"enum": choices}
    return schema | {"properties": properties}


@cache
def _input_schema(tool: ToolDescription) -> dict[str, Any]:
    generated = _plain(tool.arguments.model_json_schema(), {})
    properties = {}
    for name, field in generated["properties"].items():
        # An optional argument is simply not required: some clients mishandle nullable ones.
        if "anyOf" in field:
            without_null = field.pop("anyOf")[0]
            field = without_null | field
        if not field.get("default"):
            field.pop("default", None)
        properties[name] = field
    return {"type": "object", "properties": properties, "required": generated.get("required", [])}


@cache
def _output_schema(tool: ToolDescription) -> dict[str, Any]:
    generated = TypeAdapter(tool.result).json_schema()
    schema: dict[str, Any] = _plain(generated, generated.get("$defs", {}))
    return schema


def _plain(schema: Any, definitions: dict[str, Any]) -> Any:
    """Without $ref, which some clients mishandle, and without generated titles, which cost tokens."""
    if isinstance(schema, list):
        return [_plain(item, definitions) for item in schema]
    if not isinstance(schema, dict):
        return schema
    if "$ref" in schema:
        name = schema["$ref"].rpartition("/")[2]
        return _plain(definitions[name], definitions)
    plain = {}
    for key, value in schema.items():
        # A property that is called "title" has a schema as its value.
        is_generated_title = key == "title" and isinstance(value, str)
        if key != "$defs" and not is_generated_title:
            plain[key] = _plain(value, definitions)
    return plain

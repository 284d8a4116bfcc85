"""A first look at a JSON-RPC message, before the SDK validates it."""

from typing import Any

from pydantic_core import from_json

Message = dict[str, Any]


def decode(data: bytes) -> Message:
    """Empty unless `data` is a JSON object."""
    try:
        decoded = from_json(data)
    except ValueError:
        return {}
    return decoded if isinstance(decoded, dict) else {}


def is_request(message: Message) -> bool:
    """As opposed to a notification or a reply."""
    return "method" in message and type(message.get("id")) in (int, str)


def parameter(message: Message, *path: str) -> Any:
    """What stands at this path inside `params`, or None."""
    found = message.get("params")
    for name in path:
        if not isinstance(found, dict):
            return None
        found = found.get(name)
    return found

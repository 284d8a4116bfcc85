"""How a generator looks at a repository. Its configuration is read, and never run."""

import json
import re
from typing import Any, Protocol

from runbook_gateway import plain_yaml


class Files(Protocol):
    """Paths are from the repository's root."""

    def exists(self, path: str) -> bool:
        """Whether a file or a folder is there."""

    def text(self, path: str) -> str:
        """The file's text, which is empty if it cannot be read."""


def joined_url(*parts: str) -> str:
    return "/".join(part.strip("/") for part in parts if part.strip("/"))


def settings_in(files: Files, path: str) -> dict[str, Any]:
    """The mapping in a TOML, JSON or YAML file. It is empty if the file is malformed."""
    text = files.text(path)
    try:
        if path.endswith(".toml"):
            import tomllib  # most sites need not pay for the import

            return tomllib.loads(text)
        # The generators take the last of two values for one key.
        documents = [json.loads(text)] if path.endswith(".json") else plain_yaml.load_all(text, repeats=[])
    except (ValueError, RecursionError):
        return {}
    return documents[0] if documents and isinstance(documents[0], dict) else {}


def setting(settings: Any, *keys: str) -> Any:
    """The value under these keys, one inside the other, or None. Case is ignored, as Hugo ignores it."""
    for key in keys:
        items = settings.items() if isinstance(settings, dict) else ()
        settings = next((value for name, value in items if name.lower() == key.lower()), None)
    return settings


def text_setting(settings: Any, *keys: str) -> str:
    value = setting(settings, *keys)
    return str(value) if isinstance(value, str | bool) else ""


def texts_setting(settings: Any, *keys: str) -> list[str]:
    """Reads a setting that is one text, or a list of them."""
    value = setting(settings, *keys)
    return [item for item in (value if isinstance(value, list) else [value]) if isinstance(item, str)]


def without_comments(script: str) -> str:
    """JavaScript without the lines that are comments."""
    return re.sub(r"(?m)^[ \t]*+(//|/?\*).*", "", script)


def written_out(script: str, key: str) -> str | None:
    """The first value of that key in settings that are a program, if it is a plain string."""
    found = re.search(rf"""\b{key}["']?\s*[:=]\s*(?:["'`]([^"'`$\n]*)["'`])?""", script)
    return found[1] if found else None

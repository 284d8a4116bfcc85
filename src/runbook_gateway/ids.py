"""Runbook IDs: how a path becomes one, and how citations and URIs spell them."""

import re
import unicodedata
from typing import NamedTuple
from urllib.parse import parse_qsl, quote, unquote

from runbook_gateway.errors import Refusal

MAX_ID_CHARS = 500
URI_SCHEME = "runbook://"
INDEX_NAMES = ("readme", "index", "_index")
_EXTENSION = re.compile(r"(\.html)?\.(md|markdown)\Z", re.IGNORECASE)
_RESERVED = re.compile(r"[@#?%\s]")
_UNUSABLE = re.compile("[\x00-\x1f\x7f-\x9f\u202d\u202e\ud800-\udfff\ufffd\U000e0000-\U000e007f]")
_CITATION = re.compile(r"([^@#]+)@([0-9a-fA-F]{12})(?:#(.+))?")

# What two spellings of one ID have in common.
IdKey = tuple[str, str | None]


def nfc(text: str) -> str:
    return unicodedata.normalize("NFC", text)


def fold(text: str) -> str:
    return nfc(text).casefold()


class RunbookId(NamedTuple):
    service: str
    runbook: str | None = None

    def __str__(self) -> str:
        return self.service if self.runbook is None else f"{self.service}/{self.runbook}"

    @classmethod
    def parse(cls, text: str) -> "RunbookId":
        service, slash, runbook = nfc(text).partition("/")
        return cls(service, runbook if slash else None)

    @property
    def key(self) -> IdKey:
        return self.service, None if self.runbook is None else fold(self.runbook)

    @property
    def encoded(self) -> str:
        return _RESERVED.sub(lambda match: quote(match[0]), str(self))

    @property
    def uri(self) -> str:
        # Clients parse URIs strictly, so encode all that is not plain ASCII.
        return URI_SCHEME + quote(str(self))

    @property
    def is_usable(self) -> bool:
        """Whether a caller could type this ID and read it back."""
        text = str(self)
        plain_service = "/" not in self.service and self.service[:1] not in ("", ".")
        return plain_service and len(text) <= MAX_ID_CHARS and not _UNUSABLE.search(text)


class Citation(NamedTuple):
    id: RunbookId
    digest: str
    section: str | None = None

    def __str__(self) -> str:
        return f"{self.id.encoded}@{self.digest}" + (f"#{self.section}" if self.section else "")

    @classmethod
    def parse(cls, text: str) -> "Citation":
        match = _CITATION.fullmatch(text.strip().strip("`"))
        if not match:
            raise Refusal(
                "invalid_arguments",
                "A citation is <ID>@<12 hex digits>, with an optional #<section>, "
                "such as checkout@3fa91c07d2be#escalation. Copy it from a reading.",
            )
        return cls(RunbookId.parse(unquote(match[1])), match[2].lower(), match[3] and unquote(match[3]))


def is_citation(text: str) -> bool:
    return _CITATION.fullmatch(text.strip().strip("`")) is not None


def service_id(text: str) -> str:
    return re.sub(r"\s", "-", nfc(text).strip().lower())


def is_markdown(path: str) -> bool:
    return _EXTENSION.search(path) is not None


def without_extension(path: str) -> str:
    return _EXTENSION.sub("", path)


def is_index(path: str) -> bool:
    return without_extension(path).rpartition("/")[2].lower() in INDEX_NAMES


def id_for(path: str, declared_service: str | None, prefix: str = "") -> RunbookId:
    """The ID of the file at `path` inside its source, given its `service` key."""
    first, nested, rest = nfc(without_extension(path)).partition("/")
    service = service_id(declared_service or first)
    name = rest if nested else first
    is_main = name.lower() in INDEX_NAMES or (not nested and service_id(name) == service)
    return RunbookId(prefix + service, None if is_main else name)


def written_id(text: str, prefix: str = "") -> RunbookId:
    """An ID as an author writes it in `aliases` or `replaced_by`."""
    service, runbook = RunbookId.parse(without_extension(text.strip()))
    return RunbookId(prefix + service_id(service), runbook or None)


def parse_uri(uri: str) -> dict[str, str]:
    """The `read_runbook` arguments that a runbook:// URI stands for."""
    address, _, fragment = uri.partition("#")
    path, _, query = address.partition("?")
    options = parse_qsl(query.replace("+", "%2B")) + ([("section", unquote(fragment))] if fragment else [])
    arguments = dict(options)
    if not path.startswith(URI_SCHEME) or len(arguments) < len(options) or arguments.keys() - {"revision", "section"}:
        raise Refusal("invalid_arguments", "A runbook's URI is runbook://<ID>, with optional ?revision= and ?section=.")
    service, runbook = RunbookId.parse(unquote(path.removeprefix(URI_SCHEME)))
    return {"service": service, "runbook": runbook or "", **arguments}

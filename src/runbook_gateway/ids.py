"""Runbook IDs: how a path becomes one, and how citations and URIs spell them."""

import re
import unicodedata
from typing import NamedTuple
from urllib.parse import parse_qsl, quote, unquote

from runbook_gateway.errors import Refusal

MAX_ID_CHARS = 500
DIGEST_CHARS = 12
URI_SCHEME = "runbook://"
INDEX_NAMES = ("readme", "index", "_index")
_EXTENSION = re.compile(r"(\.html)?\.(md|markdown|mdx|md\.erb)\Z", re.IGNORECASE)
_PLAIN_EXTENSION = re.compile(r"\.(md|markdown)\Z", re.IGNORECASE)
_UNSUPPORTED_EXTENSION = re.compile(r"\.(rst|adoc|ipynb|docx|pdf)\Z", re.IGNORECASE)
_RESERVED = re.compile(r"[@#?%\s]")
_UNUSABLE = re.compile("[\x00-\x1f\x7f-\x9f\u202d\u202e\ud800-\udfff\ufffd\U000e0000-\U000e007f]")
_CITATION = re.compile(r"(?P<subject>[^@#]+)@(?P<digest>[0-9a-fA-F]{12})(?:#(?P<section>.+))?")
_FILE_MARK = "?file="

# What two spellings of one ID have in common.
IdKey = tuple[str, str | None]


def nfc(text: str) -> str:
    return unicodedata.normalize("NFC", text)


def fold(text: str) -> str:
    return nfc(text).casefold()


def _encoded(text: str) -> str:
    return _RESERVED.sub(lambda match: quote(match[0]), text)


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
        if self.runbook is None:
            return self.service, None
        return self.service, fold(self.runbook)

    @property
    def encoded(self) -> str:
        return _encoded(str(self))

    @property
    def uri(self) -> str:
        # Clients parse URIs strictly, so encode all that is not plain ASCII.
        return URI_SCHEME + quote(str(self))

    @property
    def is_usable(self) -> bool:
        """Whether a caller could type this ID and read it back."""
        if not self.service or self.service.startswith(".") or "/" in self.service:
            return False
        text = str(self)
        return len(text) <= MAX_ID_CHARS and not _UNUSABLE.search(text)


class Citation(NamedTuple):
    id: RunbookId
    digest: str
    section: str | None = None
    # The path of one of the runbook's includes or attachments. The digest is then that file's.
    file: str | None = None

    def __str__(self) -> str:
        text = self.id.encoded
        if self.file:
            text += _FILE_MARK + _encoded(self.file)
        text += f"@{self.digest}"
        if self.section:
            text += f"#{self.section}"
        return text

    @classmethod
    def parse(cls, text: str) -> "Citation":
        match = _match_citation(text)
        if not match:
            raise Refusal(
                "invalid_arguments",
                "A citation is <ID>@<12 hex digits>, with an optional #<section>, "
                "such as checkout@3fa91c07d2be#escalation. Copy it from a reading.",
            )
        name, _, file = match["subject"].partition(_FILE_MARK)
        section = unquote(match["section"] or "")
        return cls(RunbookId.parse(unquote(name)), match["digest"].lower(), section or None, nfc(unquote(file)) or None)


def _match_citation(text: str) -> re.Match[str] | None:
    # Assistants and people pass it in the backticks that it was shown in.
    return _CITATION.fullmatch(text.strip().strip("`"))


def is_citation(text: str) -> bool:
    return _match_citation(text) is not None


def service_id(text: str) -> str:
    return re.sub(r"\s", "-", nfc(text).strip().lower())


def is_markdown(path: str) -> bool:
    """Whether it is a page that we can serve: Markdown, MDX, or Markdown with ERB tags."""
    return _EXTENSION.search(path) is not None


def is_plain_markdown(path: str) -> bool:
    return _PLAIN_EXTENSION.search(path) is not None


def is_unsupported(path: str) -> bool:
    """Whether it is in a format that teams write runbooks in, and that we don't read."""
    return _UNSUPPORTED_EXTENSION.search(path) is not None


def without_extension(path: str) -> str:
    """Without a Markdown extension. Any other stays, so that a link to db.pdf never leads to db.md."""
    return _EXTENSION.sub("", path)


def page_name(path: str) -> str:
    """Without the extension of any page, whether we read its format or not."""
    name = without_extension(path)
    return _UNSUPPORTED_EXTENSION.sub("", path) if name == path else name


def is_index(path: str) -> bool:
    return page_name(path).rpartition("/")[2].lower() in INDEX_NAMES


def id_for(path: str, declared_service: str | None, prefix: str = "") -> RunbookId:
    """The ID of the file at `path` inside its source, given its `service` key."""
    first, is_nested, rest = nfc(page_name(path)).partition("/")
    service = service_id(declared_service or first)
    name = rest if is_nested else first
    is_named_after_service = not is_nested and service_id(name) == service
    if is_named_after_service or name.lower() in INDEX_NAMES:
        return RunbookId(prefix + service)
    return RunbookId(prefix + service, name)


def written_id(text: str, prefix: str = "") -> RunbookId:
    """An ID as an author writes it in `aliases` or `replaced_by`."""
    service, runbook = RunbookId.parse(without_extension(text.strip()))
    return RunbookId(prefix + service_id(service), runbook or None)


def is_site_path(alias: str) -> bool:
    """Whether an entry of `aliases` is a docs site's redirect, and no ID."""
    return alias.startswith(("/", "./", "../"))


def parse_uri(uri: str) -> dict[str, str]:
    """The `read_runbook` arguments that a runbook:// URI stands for."""
    address, _, fragment = uri.partition("#")
    path, _, query = address.partition("?")
    # A plus sign is itself here, as in the label v1+hotfix.
    options = parse_qsl(query.replace("+", "%2B"))
    if fragment:
        options.append(("section", unquote(fragment)))
    arguments = dict(options)
    has_repeats = len(arguments) < len(options)
    if not path.startswith(URI_SCHEME) or has_repeats or arguments.keys() - {"revision", "section"}:
        raise Refusal("invalid_arguments", "A runbook's URI is runbook://<ID>, with optional ?revision= and ?section=.")
    service, runbook = RunbookId.parse(unquote(path.removeprefix(URI_SCHEME)))
    return {"service": service, "runbook": runbook or "", **arguments}

"""Hiding real credentials. Masking keeps every line where it was, and YAML valid."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from typing import NamedTuple
from urllib.parse import unquote

from runbook_gateway.documents.token_shapes import tokens_in
from runbook_gateway.loopback import is_loopback
from runbook_gateway.text import without_hidden_text

MASK = "REDACTED_CREDENTIAL"


class Masked(NamedTuple):
    kind: str
    line: int


class _Secret(NamedTuple):
    start: int
    end: int
    # None for what is not reported, such as the later lines of a key.
    kind: str | None


_INVISIBLE = re.compile("[\xad\u034f\u061c\u180e\u200b-\u200f\u202a-\u202e\u2060-\u2069\ufe00-\ufe0f\ufeff]")
_PLACEHOLDER = re.compile(r"example|placeholder|redacted|changeme|x{6}|your[_-]?(token|key|[_-])", re.IGNORECASE)
# The token that tutorials copy, whose subject is 1234567890. There is nothing to revoke.
_SAMPLE_JWT = "eyJhbGciOiJIUzI1NiIsInR5cCI6IkpXVCJ9.eyJzdWIiOiIxMjM0NTY3ODkwIiwibmFtZSI6IkpvaG4g"

_URL_WITH_USER = re.compile(
    r"""://(?P<user>[^\s:/?#"'`]{0,200}+):(?P<password>[^\s/"'`]{1,500})@(?P<host>\[[0-9a-fA-F:]+\]|[\w.${<-]+)"""
)
_PORT = re.compile(r"\d{2,5}[?#\])|]")
_URL = re.compile(r"""://(?:[^\s/@]{0,500}@)?(?P<host>\[[0-9a-fA-F:]+\]|[\w.-]*)[^\s"'`]*""")
_PASSWORD_PARAMETER = re.compile(r"[?&;](?:password|passwd|pwd)=([^&;#)|\\]+)(?<![.,])", re.IGNORECASE)
_PASSWORD_HINTS = ("word=", "wd=", "WORD=", "WD=")
_PASSWORD_PLACEHOLDER = re.compile(
    r"""^[$\[(] | ^\\\$ | [<>{}…] | \$\( | \.\.\. | \*\* | ^&lt; | ^%s$ | ^%\(?\w+(?:%|\)s)$  # a variable or a gap
      | ^[A-Z]+(?:_[A-Z]+)*$                                                          # a variable's name
      | (?i: ^[a-z_-]*(?:pass|password|passwd|pwd|secret|token|key)(?:[_-][a-z_-]*)?$ )  # what belongs there
      | (?i: ^(?:pw|p|pat|bar|change[_-]?(?:it|me)|x-oauth-basic)$ )""",
    re.VERBOSE,
)
# Stricter than the above, since a real password's symbols are percent-encoded too.
_ENCODED_PLACEHOLDER = re.compile(r"[\W_]+|\$?[<\[{]+[\w .-]+[>\]}]+|\$[A-Z_]+")
# These names are reserved for documentation, and no real server has one.
_EXAMPLE_HOST = re.compile(r"(?i)(?:^|\.)(?:example(?:\.(?:com|net|org))?|invalid)\.?$")
_EXAMPLE_PASSWORD = re.compile(r"^[A-Z]?[a-z_-]+$|(?i:p[a4]ss|pwd|pw\W*\d*$|s[e3]cr[e3]t|admin|test|123)")

_KEY_HEADER = re.compile(r"-----BEGIN [A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)?-----")
# What may stand between the lines of a key: indentation, quoting, "\n" in JSON, and PEM's own headers.
_KEY_GAP = re.compile(r"(?:\\+[rn]|(?:Proc-Type|DEK-Info|Version|Comment): [^\n\\]{0,99}|\+?[\s>#\"',\\]){0,400}")
_KEY_BLOCK = re.compile(r"((?:(?!-----).){1,16000}+)-----END [A-Z0-9 ]{0,30}PRIVATE KEY", re.DOTALL)
_FULL_KEY_LINE = re.compile(r"[A-Za-z0-9+/]{60,}=*")
_KEY_DATA = re.compile(r"[A-Za-z0-9+/=]+")
_SHORTEST_KEY_LINE = 32


def mask(text: str) -> tuple[str, list[Masked]]:
    """The text without its credentials, and where they were."""
    secrets = [*_secrets(text), *_split_secrets(text)]
    if not secrets:
        return text, []
    pieces = []
    found = []
    position = 0
    line = 1
    for secret in sorted(secrets, key=lambda secret: secret.start):
        # Two shapes can match the same characters, as a token used as a URL's password does.
        if secret.start >= position:
            line += text.count("\n", position, secret.start)
            pieces += [text[position : secret.start], MASK]
            if secret.kind:
                found.append(Masked(secret.kind, line))
        position = max(position, secret.end)
    return "".join(pieces) + text[position:], found


def masked(text: str) -> str:
    return mask(text)[0]


def safe_text(text: str) -> str:
    """For users' text that is not a runbook's body, and so cannot be refused: no credential, and no hidden text."""
    return masked(without_hidden_text(text))


def _secrets(text: str) -> list[_Secret]:
    return [*_private_keys(text), *_tokens(text), *_url_passwords(text)]


def _split_secrets(text: str) -> Iterator[_Secret]:
    """Chats and web pages put invisible characters into long words, so that those can wrap."""
    if text.isascii():
        return
    gaps = [found.start() for found in _INVISIBLE.finditer(text)]
    if not gaps:
        return
    # For each gap, how many visible characters stand before it.
    visible_before = [gap - number for number, gap in enumerate(gaps)]
    for secret in _secrets(_INVISIBLE.sub("", text)):
        start = secret.start + bisect_right(visible_before, secret.start)
        end = secret.end + bisect_left(visible_before, secret.end)
        yield _Secret(start, end, secret.kind)


def _is_real(secret: str) -> bool:
    is_padded = len(set(secret[-16:])) == 1
    return not is_padded and not _PLACEHOLDER.search(secret)


def _tokens(text: str) -> Iterator[_Secret]:
    for start, end, kind in tokens_in(text):
        if _is_real(text[start:end]):
            is_sample = text.startswith(_SAMPLE_JWT, start)
            yield _Secret(start, end, None if is_sample else kind)


def _url_passwords(text: str) -> Iterator[_Secret]:
    kind = "password in a URL"
    if "@" in text:
        for url in _URL_WITH_USER.finditer(text):
            # As in guest:guest@broker, docker://image:tag@sha256:…, and http://host:3000?user=a@b.
            is_no_secret = url["password"] == url["user"] or url["host"] == "sha256" or _PORT.match(url["password"])
            if not is_no_secret and _is_real_password(url["password"], url["host"]):
                yield _Secret(url.start("password"), url.end("password"), kind)
    if "=" in text and any(hint in text for hint in _PASSWORD_HINTS):
        for url in _URL.finditer(text):
            for parameter in _PASSWORD_PARAMETER.finditer(text, url.start(), url.end()):
                # A meeting's invitation carries its passcode on purpose.
                if _is_real_password(parameter[1], url["host"]) and not url["host"].endswith("zoom.us"):
                    yield _Secret(parameter.start(1), parameter.end(1), kind)


def _is_real_password(password: str, host: str) -> bool:
    if is_loopback(host) or _ENCODED_PLACEHOLDER.fullmatch(unquote(password)):
        return False
    if _EXAMPLE_HOST.search(host) and _EXAMPLE_PASSWORD.search(password):
        return False
    return _is_real(password) and not _PASSWORD_PLACEHOLDER.search(password[:500])


def _private_keys(text: str) -> Iterator[_Secret]:
    """Each line of key data after a header, with or without an END line."""
    if "PRIVATE KEY" not in text:
        return
    for header in _KEY_HEADER.finditer(text):
        lines = _key_lines(text, header.end())
        if _is_real_key("".join(line[0] for line in lines)):
            yield _Secret(lines[0].start(), lines[0].end(), "private key")
            for line in lines[1:]:
                yield _Secret(line.start(), line.end(), None)

        # Between BEGIN and END, a full line of key data is one whatever stands around it.
        block = _KEY_BLOCK.match(text, header.end())
        if block:
            rest = lines[-1].end() if lines else block.start()
            for line in _FULL_KEY_LINE.finditer(text, rest, block.end(1)):
                if _is_real(line[0]) and not line[0].islower():
                    yield _Secret(line.start(), line.end(), "private key")


def _key_lines(text: str, position: int) -> list[re.Match[str]]:
    lines: list[re.Match[str]] = []
    while True:
        line = _KEY_DATA.match(text, _after_gap(text, position))
        if line is None:
            return lines
        # Only the last line of a key is short. Anything else is prose.
        if len(line[0]) < _SHORTEST_KEY_LINE and not _ends_key(text, line):
            return lines
        lines.append(line)
        position = line.end()


def _after_gap(text: str, position: int) -> int:
    gap = _KEY_GAP.match(text, position)
    return gap.end() if gap else position


def _ends_key(text: str, line: re.Match[str]) -> bool:
    return line[0].endswith("=") or text.startswith(("-----END", "="), _after_gap(text, line.end()))


def _is_real_key(data: str) -> bool:
    if len(data) < _SHORTEST_KEY_LINE or len(set(data)) <= 2:
        return False
    return not _PLACEHOLDER.search(data[:_SHORTEST_KEY_LINE])

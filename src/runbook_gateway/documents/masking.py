"""Hiding real credentials. Masking keeps every line where it was, and YAML valid."""

import re
from collections.abc import Iterator
from typing import NamedTuple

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


class _Shape(NamedTuple):
    kind: str
    # Substrings of which a match has one. Looking for them is far cheaper than running the pattern.
    hints: tuple[str, ...]
    # Its first group is the secret.
    pattern: str


_TOKENS = (
    _Shape("AWS access key", ("AKIA", "ASIA"), r"((?:AKIA|ASIA)[A-Z0-9]{16})(?![A-Za-z0-9])"),
    _Shape(
        "AWS secret key",
        ("ccess_key", "CCESS_KEY", "ccessKey", "ccess-key", "ccess Key", "ccess key", "ecret_key", "ECRET_KEY"),
        r"(?i:secret[ _-]?(?:access[ _-]?)?key)[\"'`*]{0,3}[ \t:=]{1,20}[\"'`]?([A-Za-z0-9/+]{40})(?![A-Za-z0-9/+])",
    ),
    _Shape(
        "AWS session token",
        ("ession_token", "ESSION_TOKEN", "essionToken"),
        r"(?i:session_?token)[\"']?[ \t:=]{1,20}[\"']?([A-Za-z0-9/+=]{100,})",
    ),
    _Shape("GitHub token", ("ghp_", "gho_", "ghu_", "ghs_", "ghr_"), r"(gh[pousr]_[A-Za-z0-9]{36,})"),
    _Shape("GitHub token", ("github_pat_",), r"(github_pat_[A-Za-z0-9_]{40,})"),
    _Shape(
        "GitLab token",
        ("glpat-", "gldt-", "glrt-", "glptt-", "glcbt-"),
        r"(gl(?:pat|dt|rt|ptt|cbt)-[\w-]{20,}(?:\.\w+)*)",
    ),
    _Shape("Atlassian token", ("ATATT3", "ATCTT3", "ATBB"), r"((?:ATATT3|ATCTT3|ATBB)[\w=-]{28,})"),
    _Shape("Google credential", ("AIza", "ya29.", "GOCSPX-"), r"(AIza[\w-]{35,}|(?:ya29\.|GOCSPX-)[\w-]{28,})"),
    _Shape("Azure storage key", ("AccountKey=",), r"AccountKey=([A-Za-z0-9/+]{86}==)"),
    _Shape("DigitalOcean token", ("_v1_",), r"(do[opr]_v1_[a-f0-9]{64})"),
    _Shape("Slack token", ("xox",), r"(xox[abeprs]-\d[A-Za-z0-9-]{20,})"),
    _Shape("Slack webhook", ("hooks.slack.com",), r"hooks\.slack\.com/services/T\w+/B\w+/(\w{20,})"),
    _Shape("Stripe key", ("k_live_",), r"([sr]k_live_[A-Za-z0-9]{20,})"),
    _Shape("Vault token", ("hvs.",), r"(hvs\.[A-Za-z0-9_-]{24,})"),
    _Shape("gateway token", ("rbg_",), r"(rbg_[A-Za-z0-9_-]{43,})"),
    # The second branch passes over what is no token, so that it is not tried again from each "eyJ" in it.
    _Shape("JSON web token", ("eyJ",), r"(?:(eyJ[\w-]{8,}+\.[\w-]{3,}+\.[\w-]{16,})|eyJ[\w-]*)"),
)
# A token starts a word, or follows an escape that ends in a letter or digit: \n, \x3d, \u003d, %3D, %253D, a colour.
_TOKEN_START = re.compile(
    r"(?:(?<![A-Za-z0-9])|(?<=\\[nrt])|(?<=\\x[0-9A-Fa-f]{2})|(?<=\\u[0-9A-Fa-f]{4})"
    r"|(?<=%[0-9A-Fa-f]{2})|(?<=%25[0-9A-Fa-f]{2})|(?<=\[\dm)|(?<=[\[;]\d\dm))"
)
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

_KEY_HEADER = re.compile(r"-----BEGIN [A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)?-----")
# What may stand between the lines of a key: indentation, quoting, "\n" in JSON, and PEM's own headers.
_KEY_GAP = re.compile(r"(?:\\+[rn]|(?:Proc-Type|DEK-Info|Version|Comment): [^\n\\]{0,99}|\+?[\s>#\"',\\]){0,400}")
_KEY_BLOCK = re.compile(r"((?:(?!-----).){1,16000}+)-----END [A-Z0-9 ]{0,30}PRIVATE KEY", re.DOTALL)
_FULL_KEY_LINE = re.compile(r"[A-Za-z0-9+/]{60,}=*")
_KEY_DATA = re.compile(r"[A-Za-z0-9+/=]+")
_SHORTEST_KEY_LINE = 32


def mask(text: str) -> tuple[str, list[Masked]]:
    """The text without its credentials, and where they were."""
    secrets = [*_private_keys(text), *_tokens(text), *_url_passwords(text)]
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


def _is_real(secret: str) -> bool:
    is_padded = len(set(secret[-16:])) == 1
    return not is_padded and not _PLACEHOLDER.search(secret)


def _tokens(text: str) -> Iterator[_Secret]:
    for shape in _TOKENS:
        for hint in shape.hints:
            if hint in text:
                yield from _tokens_of_shape(text, shape)
                break


def _tokens_of_shape(text: str, shape: _Shape) -> Iterator[_Secret]:
    for found in re.finditer(shape.pattern, text):
        if found[1] and _TOKEN_START.match(text, found.start()) and _is_real(found[1]):
            is_sample = found[1].startswith(_SAMPLE_JWT)
            yield _Secret(found.start(1), found.end(1), None if is_sample else shape.kind)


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
    if is_loopback(host):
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

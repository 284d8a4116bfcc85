"""Hiding real credentials. Masking keeps every line where it was, and YAML valid."""

import re
from typing import NamedTuple

MASK = "REDACTED_CREDENTIAL"


class Masked(NamedTuple):
    kind: str
    line: int


class _Shape(NamedTuple):
    kind: str
    # Substrings of which a match has one. Looking for them is far cheaper than running the pattern.
    hints: tuple[str, ...]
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
)
_PLACEHOLDER = re.compile(r"example|placeholder|redacted|changeme|x{6}|your[_-]?(token|key|[_-])", re.IGNORECASE)
_KEY_HEADER = re.compile(r"-----BEGIN [A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)?-----")
# What may stand between the lines of a key: indentation, quoting, "\n" in JSON, and PEM's own headers.
_KEY_GAP = re.compile(r"(?:\\+[rn]|(?:Proc-Type|DEK-Info|Version|Comment): [^\n\\]{0,99}|\+?[\s>#\"',\\]){0,400}")
_KEY_BLOCK = re.compile(r"((?:(?!-----).){1,16000}+)-----END [A-Z0-9 ]{0,30}PRIVATE KEY", re.DOTALL)
_FULL_KEY_LINE = re.compile(r"[A-Za-z0-9+/]{60,}=*")
_KEY_DATA = re.compile(r"[A-Za-z0-9+/=]+")


def mask(text: str) -> tuple[str, list[Masked]]:
    """The text without its credentials, and where they were."""
    spans = _key_spans(text) if "PRIVATE KEY" in text else []
    for kind, hints, pattern in _TOKENS:
        for hint in hints:
            if hint in text:
                matches = re.finditer("(?<![A-Za-z0-9])" + pattern, text)
                spans += [(*match.span(1), kind) for match in matches if _is_real(match[1])]
                break
    if not spans:
        return text, []
    pieces, found, position, line = [], [], 0, 1
    for start, end, kind in sorted(spans):
        if start >= position:
            line += text.count("\n", position, start)
            pieces += [text[position:start], MASK]
            found += [Masked(kind, line)] if kind else []
        position = max(position, end)
    return "".join([*pieces, text[position:]]), found


def masked(text: str) -> str:
    return mask(text)[0]


def _is_real(secret: str) -> bool:
    return not _PLACEHOLDER.search(secret) and len(set(secret[-16:])) > 1


def _key_spans(text: str) -> list[tuple[int, int, str]]:
    """Each line of key data after a header, with or without an END line. Only the first is named."""
    spans = []
    for header in _KEY_HEADER.finditer(text):
        position, lines = header.end(), []
        while (gap := _KEY_GAP.match(text, position)) and (data := _KEY_DATA.match(text, gap.end())):
            position = data.end()
            if len(data[0]) < 32:
                # Only the last line of a key is short. Anything else is prose.
                after = _KEY_GAP.match(text, position)
                if after and not (text.startswith(("-----END", "="), after.end()) or data[0].endswith("=")):
                    break
            lines.append(data)
        key = "".join(data[0] for data in lines)
        if len(key) >= 32 and len(set(key)) > 2 and not _PLACEHOLDER.search(key[:32]):
            spans += [(*data.span(), "private key" if data is lines[0] else "") for data in lines]
        # Between BEGIN and END, a full line of key data is one whatever stands around it.
        if block := _KEY_BLOCK.match(text, header.end()):
            found = _FULL_KEY_LINE.finditer(text, max(block.start(), lines[-1].end() if lines else 0), block.end(1))
            spans += [(*data.span(), "private key") for data in found if _is_real(data[0]) and not data[0].islower()]
    return spans

"""What the tokens of the services that on-call people use look like."""

import base64
import re
from collections.abc import Iterator
from typing import NamedTuple

# No token is shorter, so a text's other words need not be searched for prefixes.
_SHORTEST_TOKEN = 20


class _Shape(NamedTuple):
    kind: str
    # Substrings of which a match has one. Looking for them is far cheaper than running the pattern.
    hints: tuple[str, ...]
    # Its first group is the secret.
    pattern: str


# Each of these can be told from its own word alone.
_PREFIXED = (
    _Shape("AWS access key", ("AKIA", "ASIA"), r"((?:AKIA|ASIA)[A-Z0-9]{16})(?![A-Za-z0-9])"),
    _Shape("GitHub token", ("ghp_", "gho_", "ghu_", "ghs_", "ghr_"), r"(gh[pousr]_[A-Za-z0-9]{36,})"),
    _Shape("GitHub token", ("github_pat_",), r"(github_pat_[A-Za-z0-9_]{40,})"),
    _Shape(
        "GitLab token",
        (
            "glpat-",
            "gldt-",
            "glrt-",
            "glptt-",
            "glcbt-",
            "glffct-",
            "glft-",
            "glimt-",
            "gloas-",
            "glsoat-",
            "glagent-",
            "GR1348941",
        ),
        r"((?:gl(?:pat|dt|rt|ptt|cbt|ffct|ft|imt|oas|soat)-|GR1348941)[\w-]{20,}(?:\.\w+)*|glagent-[\w-]{50,})",
    ),
    _Shape("Atlassian token", ("ATATT3", "ATCTT3", "ATBB"), r"((?:ATATT3|ATCTT3|ATBB)[\w=-]{28,})"),
    _Shape("Google credential", ("AIza", "ya29.", "GOCSPX-"), r"(AIza[\w-]{35,}|(?:ya29\.|GOCSPX-)[\w-]{28,})"),
    _Shape("Azure storage key", ("AccountKey=",), r"AccountKey=([A-Za-z0-9/+]{86}==)"),
    _Shape("Entra client secret", ("Q~",), r"([\w~.]{3}\dQ~[\w~.-]{31,34})(?![\w~-])"),
    _Shape("Teams webhook", ("IncomingWebhook/",), r"IncomingWebhook/([a-f0-9]{32}/[\w/-]{36,})"),
    _Shape("DigitalOcean token", ("_v1_",), r"(do[opr]_v1_[a-f0-9]{64})"),
    _Shape("Heroku key", ("HRKU-",), r"(HRKU-[\w-]{36,})"),
    _Shape("Fly.io token", ("fo1_", "fm2_"), r"(fo1_[\w-]{43,}|fm2_[A-Za-z0-9+/]{100,}=*)"),
    _Shape("OpenShift token", ("sha256~",), r"(sha256~[\w-]{43})(?![\w-])"),
    _Shape("Slack token", ("xox", "xapp-"), r"((?:xox[abeoprs]|xapp)-\d[A-Za-z0-9-]{20,})"),
    _Shape("Slack webhook", ("hooks.slack.com",), r"hooks\.slack\.com/\w+/T\w+/(?:\w+/){1,2}(\w{20,})"),
    _Shape("Grafana token", ("glsa_", "glc_", "eyJrIjoi"), r"(glsa_\w{32,}|(?:glc_|eyJrIjoi)[A-Za-z0-9+/]{32,}=*)"),
    _Shape("Sentry token", ("sntry",), r"(sntry[su]_[\w+/=]{64,})"),
    _Shape("New Relic key", ("NRAK-", "NRII-"), r"(NR(?:AK|II)-[\w-]{27,})"),
    _Shape("Dynatrace token", ("dt0",), r"(dt0[cs]\d\d\.[A-Za-z0-9]{8,24}\.[A-Za-z0-9]{64})"),
    _Shape("Vault token", ("hvs.", "hvb.", "hvr."), r"(hv[sbr]\.[A-Za-z0-9_-]{24,})"),
    _Shape("Terraform token", (".atlasv1.",), r"([A-Za-z0-9]{14}\.atlasv1\.[\w=-]{60,})"),
    _Shape("Pulumi token", ("pul-",), r"(pul-[a-f0-9]{40})"),
    _Shape("Doppler token", ("dp.",), r"(dp\.(?:pt|st|ct|sa)\.(?:[\w-]{2,35}\.)?[A-Za-z0-9]{40,})"),
    _Shape("1Password token", ("ops_eyJ",), r"(ops_eyJ[\w+/-]{100,}=*)"),
    _Shape("age key", ("AGE-SECRET-KEY-",), r"(AGE-SECRET-KEY-1[A-Z0-9]{58})"),
    _Shape("Artifactory token", ("AKCp", "cmVmd"), r"(AKCp[A-Za-z0-9]{69}|cmVmd[A-Za-z0-9]{59})(?![A-Za-z0-9+/=])"),
    _Shape("Docker token", ("dckr_",), r"(dckr_[op]at_[\w-]{27,})"),
    _Shape("npm token", ("npm_",), r"(npm_[A-Za-z0-9]{36,})"),
    _Shape("PyPI token", ("pypi-AgE",), r"(pypi-AgE[\w-]{50,})"),
    _Shape("Databricks token", ("dapi",), r"(dapi[a-f0-9]{32}(?:-\d)?)"),
    _Shape("PlanetScale credential", ("pscale_",), r"(pscale_(?:tkn|pw|oauth)_[\w=-]{32,})"),
    _Shape("SendGrid key", ("SG.",), r"(SG\.[\w-]{22}\.[\w-]{43})"),
    _Shape("Stripe key", ("k_live_",), r"([sr]k_live_[A-Za-z0-9]{20,})"),
    _Shape(
        "model provider's key",
        ("sk-ant-", "sk-proj-", "sk-svcacct-", "sk-admin-"),
        r"(sk-(?:ant|proj|svcacct|admin)-[\w-]{80,})",
    ),
    _Shape("gateway token", ("rbg_",), r"(rbg_[A-Za-z0-9_-]{43,})"),
    # The second branch passes over what is no token, so that it is not tried again from each "eyJ" in it.
    _Shape("JSON web token", ("eyJ",), r"(?:(eyJ[\w-]{8,}+\.[\w-]{3,}+\.[\w-]{16,})|eyJ[\w-]*)"),
)
_BY_HINT = {hint: shape for shape in _PREFIXED for hint in shape.hints}

# The rest are told by the name before them.
_VALUE = re.compile(r"[\w+/-]{20,}", re.ASCII)
# Each name below has one of these, and takes no more characters than this with the signs and spaces after it.
_WORDS_OF_NAMES = ("key", "token", "secret", "authorization")
_LONGEST_NAME = 64
# Room for Base64's padding, and for the characters that show whether the value goes on.
_AFTER_A_VALUE = 4
_AWS_VALUE = re.compile(r"[A-Za-z0-9/+]{40}")
_AWS_SECRET_KEY = (
    r"(?i:secret[ _-]?(?:access[ _-]?)?key)[\"'`*]{0,3}[ \t:=]{1,20}[\"'`]?([A-Za-z0-9/+]{40})(?![A-Za-z0-9/+])"
)
_AWS_SESSION_TOKEN = r"(?i:session_?token)[\"']?[ \t:=]{1,20}[\"']?([A-Za-z0-9/+=]{100,})"
# Datadog, PagerDuty, Opsgenie and the next service give their keys no prefix. There the name must say that the value
# signs someone in, and the value must look random.
_NAMED_KEY = r"""(?x)
    (?i: (?:api|app|application|routing|integration|service|license)[_-]?key
       | (?:api|auth|access|bearer|private)[_-]?token | client[_-]?secret
       | authorization["']?:[ ]*+["']?[a-z]{3,10}(?:[ ]token)? )
    ["']?[ \t:=]{1,20}+["']?([\w+/-]{20,200}+={0,2})(?![\w+/=-]|\.[\w.]|…)"""
_DIGIT = re.compile(r"\d")
_CHANGE_OF_KIND = re.compile(r"(?<=\d)[A-Za-z]|(?<=[A-Za-z])\d|(?<=[a-z])[A-Z]")
_TYPED_BY_HAND = re.compile(r"(?i)12345|abcde|a1b2c3|1a2b3c|abc123|deadbeef|00000")
# A token starts a word, or follows an escape that ends in a letter or digit: \n, \x3d, \u003d, %3D, %253D, a colour.
_TOKEN_START = re.compile(
    r"(?:(?<![A-Za-z0-9])|(?<=\\[nrt])|(?<=\\x[0-9A-Fa-f]{2})|(?<=\\u[0-9A-Fa-f]{4})"
    r"|(?<=%[0-9A-Fa-f]{2})|(?<=%25[0-9A-Fa-f]{2})|(?<=\[\dm)|(?<=[\[;]\d\dm))"
)


class Token(NamedTuple):
    start: int
    end: int
    kind: str


def tokens_in(text: str) -> Iterator[Token]:
    long_words = " ".join([word for word in text.split() if len(word) >= _SHORTEST_TOKEN])
    for hint, shape in _BY_HINT.items():
        if hint in long_words:
            yield from _found(text, shape.kind, shape.pattern, 0, len(text))
    for start, end in _values_after_names(text, long_words):
        # Looking for names everywhere is slow, so only what stands around such a value is searched.
        around = (max(start - _LONGEST_NAME, 0), end + _AFTER_A_VALUE)
        if _AWS_VALUE.match(text, start):
            yield from _found(text, "AWS secret key", _AWS_SECRET_KEY, *around)
            yield from _found(text, "AWS session token", _AWS_SESSION_TOKEN, *around)
        for token in _found(text, "key or token", _NAMED_KEY, *around):
            if _is_random(text[token.start : token.end]):
                yield token


def _values_after_names(text: str, long_words: str) -> Iterator[tuple[int, int]]:
    """Where the text has something long enough to be a key, with what may be its name before it."""
    end = 0
    for value in _VALUE.findall(long_words):
        start = text.index(value, end)
        end = start + len(value)
        before = text[max(start - _LONGEST_NAME, 0) : start].lower()
        if any(word in before for word in _WORDS_OF_NAMES):
            yield start, end


def _found(text: str, kind: str, pattern: str, start: int, end: int) -> Iterator[Token]:
    for found in re.compile(pattern).finditer(text, start, end):
        if found[1] and _TOKEN_START.match(text, found.start()):
            yield Token(found.start(1), found.end(1), kind)


def _is_random(value: str) -> bool:
    """A generated key keeps changing between digits, small letters and capitals, where a name seldom does."""
    value = _decoded(value)
    if not _DIGIT.search(value) or _TYPED_BY_HAND.search(value):
        return False
    return len(_CHANGE_OF_KIND.findall(value)) >= len(value) / 5


def _decoded(value: str) -> str:
    """A Kubernetes Secret holds its values in Base64, and so does an example of one."""
    try:
        return base64.b64decode(value, validate=True).decode("ascii")
    except ValueError:
        return value

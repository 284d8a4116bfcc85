"""Whether a text says that its alert is over.

To call a firing alert resolved is worse than to say nothing. So a word counts only where a state would stand, and not
in "the host could not be resolved", and a text that also says that something fires is not taken for resolved.
"""

import re

# A message gives its state at the top.
_OPENING_CHARS = 1000
_FIRING = "firing|fired|trigger(?:ed)?|alerting|alarm|problem|open(?:ed)?|active"
_RESOLVED = "resolved|recovered"


def _field(keys: str, values: str) -> str:
    """Matches a line such as `Status: Resolved`, or `event type: incident.resolved`."""
    return rf"^[^\w\n]*+(?:{keys})\** ?[:=][^\w\n]*+(?:\w+\.)?(?:{values})[^\w\n]*+$"


def _in_title(words: str) -> str:
    """Matches `[RESOLVED]`, `Resolved #12: DiskFull`, and a word in capitals."""
    return rf"\[(?:{words})[\]:]|\A(?:\w+: )?\W*+(?:{words})\b[^:]{{0,20}}[:|–-]|(?<!NOT )\b(?-i:{words.upper()})\b"


_STATE_KEYS = r"(?!old|previous)(?:\w+[ _])?(?:status|state|condition|action|type|transition)"
_FIELD_FIRING = re.compile(_field(_STATE_KEYS, _FIRING), re.IGNORECASE | re.MULTILINE)
# `status: ok` is what an API says of the request, and `circuit state: closed` is about something else.
_FIELD_OVER = re.compile(
    "|".join(
        [
            _field(_STATE_KEYS, "resolved?|recover(?:ed|y)"),
            _field("state|status|action", "closed?|cleared"),
            _field("state", "ok"),
        ]
    ),
    re.IGNORECASE | re.MULTILINE,
)
_TITLE_FIRING = re.compile(_in_title(_FIRING), re.IGNORECASE)
_TITLE_OVER = re.compile(
    "|".join(
        [
            _in_title(_RESOLVED),
            r"\A(?:\w+: )?\W*+(?:(?:ok|closed|cleared)[\]:]|(?-i:RECOVERY))",
            rf"(?<!not)(?<!\bbe)(?<!being) (?:{_RESOLVED}|is OK)\W*+$",
        ]
    ),
    re.IGNORECASE,
)


def has_resolved_field(text: str) -> bool:
    """Such a field is newer than a title, which an incident keeps from when it began."""
    return bool(_FIELD_OVER.search(text[:_OPENING_CHARS])) and not _FIELD_FIRING.search(text)


def says_resolved(text: str, own_line: str = "") -> bool:
    return has_resolved_field(text) or has_resolved_title(text, own_line)


def has_resolved_title(text: str, own_line: str) -> bool:
    """The line that names the alert decides, if it gives a state. Otherwise the text's first line does."""
    first_line = text[:_OPENING_CHARS].lstrip().partition("\n")[0]
    for line in (own_line, first_line):
        over = _TITLE_OVER.search(line)
        firing = _TITLE_FIRING.search(line)
        if over:
            # In "[RESOLVED] Problem: DiskFull", the first word is the state.
            return firing is None or over.start() <= firing.start()
        if firing:
            return False
    return False

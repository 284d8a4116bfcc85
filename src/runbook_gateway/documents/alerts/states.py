"""Whether a text says that its alert is over.

To call a firing alert resolved is worse than to say nothing. So a word counts only where a state would stand, and not
in "the host could not be resolved", and any sign that something still fires outweighs it.
"""

import re

_OVER = "resolved?|recover(?:ed|y)|closed?|cleared|ok"
_FIRING = "firing|fired|trigger(?:ed)?|alerting|alarm|problem|open(?:ed)?|active"
# A state stands at the top of a message, or beside the alert's name.
_OPENING_CHARS = 1000


def _as_state(words: str) -> re.Pattern[str]:
    return re.compile(
        rf"""
        \[ (?:{words}) [\]:]                                    # [RESOLVED], [FIRING:2]
        | \A (?:\w+:\ )? \W* (?:{words}) \** \ ?[:|–-]          # Recovered: DiskFull
        | (?<!old\ )(?<!previous\ ) (?:status|state|condition|action|type|transition)
          \** \ ?[:=] [^\w\n]* (?:\w+\.)? (?:{words}) [^\w\n]* $   # Status: Resolved, event type: incident.resolved
        | (?-i: \b (?!OK\b) (?=[A-Z]+\b) ) (?:{words}) \b       # RECOVERY, but not the OK of "200 OK"
        """,
        re.IGNORECASE | re.VERBOSE | re.MULTILINE,
    )


_SAYS_OVER = _as_state(_OVER)
_SAYS_FIRING = _as_state(_FIRING)
_ENDS_OVER = re.compile(r"\b(?:is|was|has|has been|now) (?:resolved|recovered|OK)\W*$")


def says_resolved(line: str, whole_text: str) -> bool:
    """The line that names the alert decides, if it gives a state. Otherwise the text around it does."""
    if _SAYS_FIRING.search(line):
        # In "[RESOLVED] Problem: DiskFull", the first word is the state.
        return _first_state_is_over(line)
    if _SAYS_OVER.search(line) or _ENDS_OVER.search(line):
        return True
    opening = whole_text[:_OPENING_CHARS]
    return bool(_SAYS_OVER.search(opening)) and not _SAYS_FIRING.search(opening)


def _first_state_is_over(line: str) -> bool:
    over = _SAYS_OVER.search(line)
    return over is not None and not _SAYS_FIRING.search(line[: over.start()])

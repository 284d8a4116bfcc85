"""The entries of an `alerts` key that stand for many alerts, such as `ReplicaLag*`."""

import fnmatch
import re

from runbook_gateway.documents.alerts.names import name_key, words_apart
from runbook_gateway.ids import fold

_WILDCARD = re.compile(r"[*?]|\[[^\]]+\]")


def is_glob(listed: str) -> bool:
    return _WILDCARD.search(listed) is not None


def glob_covers(glob: str, alert: str) -> bool:
    """As with names, case and separators do not matter: `ReplicaLag*` covers `replica_lag_high` too."""
    as_written = fnmatch.fnmatchcase(fold(alert), fold(glob))
    return as_written or fnmatch.fnmatchcase(words_apart(alert), words_apart(glob))


def fixed_chars(glob: str) -> int:
    return len(_WILDCARD.sub("", glob))


def lists(listed: str, alert: str) -> bool:
    """Whether an entry of `alerts`, which is a name or a glob, stands for this alert."""
    return name_key(listed) == name_key(alert) or (is_glob(listed) and glob_covers(listed, alert))

"""What to make of a `status` that is not one of ours."""

import re

# Other tools' words for a page that must not be followed.
_WITHDRAWN = ("retired", "archived", "obsolete", "superseded", "decommissioned", "withdrawn")
# Real words that are a slip or two away from one of those.
_NOT_MISSPELT = ("required", "revised", "refined", "retained", "repaired", "rewired", "achieved", "absolute", "arrived")
_MAX_SLIPS = 2


def means_withdrawn(status: str) -> bool:
    from rapidfuzz.distance import OSA  # only an unknown status pays for the import

    for word in re.findall("[a-z]+", status.lower()):
        if word in _NOT_MISSPELT:
            continue
        if any(OSA.distance(word, withdrawn) <= _MAX_SLIPS for withdrawn in _WITHDRAWN):
            return True
    return False

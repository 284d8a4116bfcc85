"""Splitting text into words, the same way for runbooks and for queries."""

import re
import unicodedata
from functools import lru_cache

from runbook_gateway.text import CJK

# English function words, including what is left of contractions.
STOP_WORDS = frozenset(
    """a about after again all also am an and any are aren as at be because been before being both but by can
    cannot could d did didn do does doesn doing don during each for from had has hasn have haven having he
    her here his how i if in into is isn it its just ll m me my of on once only or other our re s she should
    so some such t than that the their them then there these they this those through to until us ve very was
    wasn we were what when where which while who why will with won would you your""".split()
)
# A longer run is encoded data, and is taken in pieces.
_WORD = re.compile(r"[^\W_]{1,100}")
_HUMP = re.compile(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")
_CJK_RUN = re.compile(f"[{CJK}]+")
# `max_wal_size`, `kube-proxy` or `--force`.
_NAME = re.compile(r"(?<![\w-])(?:--[^\W_][\w-]{0,100}+|[^\W_]{1,100}+[_-][\w-]{1,100}+)")
# `etc/hosts` or `fs.file-max`, but not the parts of a URL.
_PATH = re.compile(r"(?<![\w./:-])[./]{0,3}+([\w-]{1,100}+(?:[./]++[\w-]{1,100}+)++)")
_JOINT = re.compile(r"[_./-].")
_ACCENT = re.compile("[\u0300-\u036f]")


def words_of(text: str) -> list[str]:
    """Lower-cased and without accents. A CamelCase word is given whole and in parts."""
    if not text.isascii():
        text = _ACCENT.sub("", unicodedata.normalize("NFKD", text))
        text = _CJK_RUN.sub(_spaced_cjk, unicodedata.normalize("NFC", text))
    words: list[str] = []
    for word in _WORD.findall(text):
        if word.islower():
            words.append(word)
        else:
            words += _whole_and_parts(word)
    return words


@lru_cache(maxsize=20_000)
def _whole_and_parts(word: str) -> tuple[str, ...]:
    parts = _HUMP.split(word)
    if len(parts) == 1:
        return (word.lower(),)
    return tuple(form.lower() for form in [word, *parts])


def _spaced_cjk(run: re.Match[str]) -> str:
    """CJK is written without spaces, so every two neighbours count as a word, and so does each character."""
    letters = run[0]
    neighbours = [letters[at : at + 2] for at in range(len(letters) - 1)]
    return " ".join(["", *neighbours, *letters, ""])


def identifiers_of(text: str) -> list[str]:
    """Finds the flags, metrics, settings and paths, whose words say far less apart than together."""
    # Most of a text is plain words, which are passed over more quickly here than by a pattern.
    joined = " ".join([chunk for chunk in text.split() if not chunk.isalpha() and _JOINT.search(chunk)]).lower()
    return _NAME.findall(joined) + _PATH.findall(joined)


def has_digit(word: str) -> bool:
    """Such a word is often a time, a count or an ID, and differs each time that a message is printed."""
    return not word.isalpha()


def telling_words(words: list[str]) -> list[str]:
    """Without those that say little by themselves, unless there are no others."""
    telling = [word for word in words if word not in STOP_WORDS and not _is_cjk_character(word)]
    return telling or words


def _is_cjk_character(word: str) -> bool:
    return len(word) == 1 and _CJK_RUN.match(word) is not None


def spaced(text: str) -> str:
    """CamelCase and snake_case as plain words."""
    return _HUMP.sub(" ", text).replace("_", " ")

"""Preparing text and queries for the full-text index."""

import re
import unicodedata

from runbook_gateway.text import CJK

MAX_QUERY_WORDS = 48
# English function words, including what is left of contractions.
STOP_WORDS = frozenset(
    """a about after again all also am an and any are aren as at be because been before being both but by can
    cannot could d did didn do does doesn doing don during each for from had has hasn have haven having he
    her here his how i if in into is isn it its just ll m me my of on once only or other our re s she should
    so some such t than that the their them then there these they this those through to until us ve very was
    wasn we were what when where which while who why will with won would you your""".split()
)
_WORD = re.compile(r"[^\W_]+")
_HUMP = re.compile(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")
_CJK_RUN = re.compile(f"[{CJK}]+")
_ACCENT = re.compile("[\u0300-\u036f]")


def _pairs(run: re.Match[str]) -> str:
    """CJK is written without spaces, so index every two neighbours; the last character stands alone."""
    letters = run[0]
    return " " + " ".join(letters[at : at + 2] for at in range(len(letters))) + " "


def words_of(text: str) -> list[str]:
    """Lower-cased and without accents. A CamelCase word is given whole and in parts."""
    if not text.isascii():
        text = unicodedata.normalize("NFC", _ACCENT.sub("", unicodedata.normalize("NFKD", text)))
        text = _CJK_RUN.sub(_pairs, text)
    words = []
    for word in _WORD.findall(text):
        lower = word.lower()
        words.append(lower)
        if lower != word and word[1:] != lower[1:] and len(parts := _HUMP.split(word)) > 1:
            words += map(str.lower, parts)
    return words


def spaced(text: str) -> str:
    """CamelCase and snake_case as plain words."""
    return _HUMP.sub(" ", text).replace("_", " ")


def query_words(query: str) -> list[str]:
    words = list(dict.fromkeys(words_of(query)))
    if any(len(word) == 2 and is_cjk(word) for word in words):
        words = [word for word in words if len(word) > 1 or not is_cjk(word)]
    return ([word for word in words if word not in STOP_WORDS] or words)[:MAX_QUERY_WORDS]


def is_cjk(word: str) -> bool:
    return not word.isascii() and bool(_CJK_RUN.match(word))

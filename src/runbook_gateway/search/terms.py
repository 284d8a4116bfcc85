"""A term is what the index looks up: a number that stands for a stem, two neighbouring stems, or an identifier."""

import hashlib
from functools import lru_cache
from itertools import pairwise

import numpy as np
from snowballstemmer.english_stemmer import EnglishStemmer

from runbook_gateway.search.postings import Array
from runbook_gateway.search.words import has_digit

# Terms are hashes, so that an index loads without a dictionary to build. At this width they do not collide.
_TERM_BYTES = 7
# Anything longer is no English word.
_MAX_STEMMED_CHARS = 30
_REMEMBERED_WORDS = 100_000
# A word's code is the last 16 bits of its term. The codes from this one up are those of words with a digit.
FIRST_DIGIT_CODE = 0x8000
CODE_COUNT = 0x10000


def terms_of(words: list[str]) -> list[int]:
    return list(map(_term, words))


def pairs_of(words: list[str]) -> list[int]:
    """A term for every two neighbours, so that "disk full" counts for more than the two words apart.

    It is the term of the two written as one, so "crash looping" also meets "crashloop".
    """
    return [_hash(first + second) for first, second in pairwise(map(_stem, words))]


def identifier_terms(identifiers: list[str]) -> list[int]:
    return list(map(_hash, identifiers))


def codes_of(terms: list[int]) -> Array:
    """Cuts each term down to a number that is small enough to keep for every word of every page, in order.

    Two words may share a code. That does no harm, since a code counts only where other words of the query stand by it.
    """
    return np.array(terms, np.int64).astype(np.uint16)


@lru_cache(maxsize=_REMEMBERED_WORDS)
def _term(word: str) -> int:
    return _hash(_stem(word))


@lru_cache(maxsize=_REMEMBERED_WORDS)
def _stem(word: str) -> str:
    if not word.isascii() or not word.isalpha() or len(word) > _MAX_STEMMED_CHARS:
        return word
    # A stemmer holds state, so threads cannot share one.
    stem: str = EnglishStemmer().stemWord(word)
    return stem


def _hash(text: str) -> int:
    term = int.from_bytes(hashlib.blake2b(text.encode(), digest_size=_TERM_BYTES).digest())
    return term | FIRST_DIGIT_CODE if has_digit(text) else term & ~FIRST_DIGIT_CODE

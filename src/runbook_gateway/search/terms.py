"""A term is what the index looks up: a number that stands for a word's stem, or for two neighbouring ones."""

import hashlib
from functools import lru_cache
from itertools import pairwise

from snowballstemmer.english_stemmer import EnglishStemmer

# Terms are hashes, so that an index loads without a dictionary to build. At this width they do not collide.
_TERM_BYTES = 7
_TERM_LIMIT = 2**63
_PAIR_FACTOR = 1_000_003
# Anything longer is a digest or encoded data.
_MAX_STEMMED_CHARS = 30


def terms_of(words: list[str]) -> list[int]:
    return list(map(_term, words))


def pairs_of(terms: list[int]) -> list[int]:
    """A term for every two neighbours, so that "disk full" counts for more than the two words apart."""
    return [(first * _PAIR_FACTOR + second) % _TERM_LIMIT for first, second in pairwise(terms)]


@lru_cache(maxsize=100_000)
def _term(word: str) -> int:
    if word.isascii() and word.isalpha() and len(word) <= _MAX_STEMMED_CHARS:
        # A stemmer holds state, so threads cannot share one.
        word = EnglishStemmer().stemWord(word)
    return int.from_bytes(hashlib.blake2b(word.encode(), digest_size=_TERM_BYTES).digest())

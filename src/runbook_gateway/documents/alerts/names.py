"""When two spellings are one alert's name, and which name a heading gives."""

import html
import re
from functools import lru_cache

from runbook_gateway.ids import fold

_SEPARATORS = re.compile(r"[\s_.:/–—-]+")
# p9.9 is not p99.
_DROPPED_SEPARATORS = re.compile(r"(?<!\d) | (?!\d)")
# The places between the words of KubeAPIDown.
_HUMP = re.compile(r"(?<=[a-z\d])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")
_LETTERS_AND_DIGITS = re.compile(r"[^\W_]+")
_CAMEL_CASE = re.compile(r"[a-z\d][A-Z]+[a-z]|[A-Z]{2}[a-z]{2}")
_QUOTES = "\"'`“”‘’«»*"
# A number or an emoji in front.
_ORNAMENT = re.compile(r"""(?:\d[\d.]{0,8}[.)]\s+|[^\w\s"'`“‘«*(\[]{1,8}\s+)?""")
_LABEL = re.compile(
    rf"""(?: (?:\w+\ )?(?:alert|alarm)(?:\ ?(?:name|rule))? | (?:monitor|rule)(?:\ name)?
      | (?:run|play)book(?:\ for)? | name )
    (?: \**\s*[:：]\**\s* | \s+[–—-]\s+ | \s+(?=[{_QUOTES}])
      # With no mark at all, only before one word that is spelt like an alert's name.
      | \s+(?=\w+?(?-i:[A-Z][a-z]|_)\w*+\Z) )""",
    re.IGNORECASE | re.VERBOSE,
)

# Lines that may be headings: after #, in an <h2>, or underlined. Each starts with a fixed character, to be found fast.
_HASHED = re.compile(r"#[ \t\xa0]+([^\n]{1,500})")
_TAGGED = re.compile(r"<[hH][1-6][^<>]{0,500}>(.{1,500}?)</[hH]", re.DOTALL)
_UNDERLINE = re.compile(r"\n[ >]*+(?:=++|-++)[ \t]*+(?=\n|\Z)")
_MARKUP = re.compile(r"\]\([^()]*\)|\]\[[^\[\]]*\]|<[^<>]*>|\{[:#. ][^{}]*\}|[\[\]\\*`~]|\s#+\s*$")


# One lookup asks for the same key at each level.
@lru_cache(maxsize=1024)
def name_key(name: str) -> str:
    """What DiskFull, disk-full, disk_full and Disk Full have in common."""
    return _DROPPED_SEPARATORS.sub("", " ".join(words_of(name)))


def words_of(name: str) -> list[str]:
    return _SEPARATORS.sub(" ", fold(name)).split()


def parts_of(name: str) -> list[str]:
    """Splits a name into words, however it joins them: `KubeAPIDown` gives kube, api and down."""
    return _LETTERS_AND_DIGITS.findall(fold(_HUMP.sub(" ", name)))


# Each glob is compared with each rule's name.
@lru_cache(maxsize=16_384)
def words_apart(name: str) -> str:
    """Spells a name or a glob with one space between its words, and keeps any other mark."""
    return _SEPARATORS.sub(" ", fold(_HUMP.sub(" ", name)))


def is_plain_word(name: str) -> bool:
    return name.isalpha() and len(parts_of(name)) == 1


def is_camel_case(name: str) -> bool:
    """DiskFull, etcdNoLeader and CPUHigh are spelt as alerts' names are. PostgreSQL and VMs are not."""
    return " " not in name and _CAMEL_CASE.search(name) is not None


def name_in(heading: str) -> str:
    """The heading without what may stand around an alert's name, as in `Alert Name: "DiskFull"`."""
    name = heading.strip()
    for prefix in (_ORNAMENT, _LABEL):
        found = prefix.match(name)
        if found:
            name = name[found.end() :]
    return name.strip(_QUOTES + " ")


def likely_headings(body: str) -> set[str]:
    """A body's headings and some lines that only look like one, in a small part of the time that parsing takes."""
    lines = _HASHED.findall(body) + _TAGGED.findall(body)
    for underline in _UNDERLINE.finditer(body):
        line_start = body.rfind("\n", 0, underline.start()) + 1
        lines.append(body[line_start : underline.start()].lstrip("> "))
    return set(lines)


def name_in_raw_heading(line: str) -> str:
    return name_in(html.unescape(_MARKUP.sub("", line)))

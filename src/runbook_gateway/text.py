"""Small operations on users' text that several layers share."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from fnmatch import fnmatchcase

_CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\u202d\u202e\ud800-\udfff]")
CJK = "\u3040-\u30ff\u3400-\u4dbf\u4e00-\u9fff\uac00-\ud7af\uf900-\ufaff"

HIDDEN_TEXT_MARK = "[hidden text removed]"
# These reorder what is displayed. Right-to-left prose needs them; a command or a name does not.
BIDI_CONTROLS = re.compile("[\u061c\u200f\u202a-\u202e\u2066-\u2069]")
_TAGS = "\U000e0000-\U000e007f"
_SELECTORS = "\ufe00-\ufe0f\U000e0100-\U000e01ef"
_ZERO_WIDTH = "\u200b-\u200f\u2060-\u2064\ufeff"
_INVISIBLE = f"[\u202d\u202e{_TAGS}{_SELECTORS}{_ZERO_WIDTH}]"
# Written twice, since `re` skips ahead quickly only to a first character that is not repeated.
_INVISIBLE_RUN = re.compile(f"{_INVISIBLE}{_INVISIBLE}*")
# A subdivision's flag is a black flag, up to six tag letters or digits, and a cancel tag.
_BLACK_FLAG = "\U0001f3f4"
_FLAG_TAGS = re.compile("[\U000e0061-\U000e007a]{2}[\U000e0030-\U000e0039\U000e0061-\U000e007a]{1,4}\U000e007f")
_NEVER_INNOCENT = re.compile(f"[\u202d\u202e{_TAGS}]")
_SELECTOR = re.compile(f"[{_SELECTORS}]")
_EMOJI_SELECTORS = {"\ufe0e", "\ufe0f"}
# Editors sometimes repeat an emoji's selector, or leave a few zero-width characters behind.
_MAX_EMOJI_SELECTORS = 3
_MAX_MIXED_ZERO_WIDTH = 7


def hidden_runs(text: str) -> Iterator[re.Match[str]]:
    """Invisible characters that can carry a message, or make text display as something else."""
    if text.isascii():
        return
    for found in _INVISIBLE_RUN.finditer(text):
        if _hides_text(found[0], text[found.start() - 1 : found.start()]):
            yield found


def _hides_text(run: str, character_before: str) -> bool:
    flag = _FLAG_TAGS.match(run) if character_before == _BLACK_FLAG else None
    if flag:
        run = run[flag.end() :]
    if _NEVER_INNOCENT.search(run):
        return True
    if len(run) > _MAX_MIXED_ZERO_WIDTH and len(set(run)) > 1:
        return True
    selectors = _SELECTOR.findall(run)
    if _EMOJI_SELECTORS.issuperset(selectors):
        return len(selectors) > _MAX_EMOJI_SELECTORS
    # One selector picks a form of an ideograph or a symbol. Latin letters have no such forms.
    return len(selectors) > 1 or character_before.isascii()


def has_right_to_left_letters(text: str) -> bool:
    return any(letter.isalpha() and unicodedata.bidirectional(letter) in ("R", "AL") for letter in set(text))


def without_hidden_text(text: str) -> str:
    """For a name or a message. Emoji and right-to-left prose stay as they are."""
    if text.isascii():
        return text
    text = _marking_hidden_runs(text)
    if BIDI_CONTROLS.search(text) and not has_right_to_left_letters(text):
        return BIDI_CONTROLS.sub(HIDDEN_TEXT_MARK, text)
    return text


def has_hidden_text(name: str) -> bool:
    return without_hidden_text(name) != name


def _marking_hidden_runs(text: str) -> str:
    pieces = []
    position = 0
    for run in hidden_runs(text):
        pieces += [text[position : run.start()], HIDDEN_TEXT_MARK]
        position = run.end()
    return "".join(pieces) + text[position:]


def printable(text: str) -> str:
    """Spell out control characters, so that text cannot drive a terminal, and drop hidden text."""
    return _marking_hidden_runs(_CONTROLS.sub(lambda match: ascii(match[0])[1:-1], text))


def printable_json(text: str) -> str:
    """JSON leaves DEL and the controls above it raw, though some drive a terminal. Their escapes mean the same."""
    return _CONTROLS.sub(lambda match: f"\\u{ord(match[0]):04x}", text)


def one_line(text: str) -> str:
    return " ".join(text.split())


def shorten(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[: limit - 1] + "…"


def some(items: Sequence[str], limit: int) -> str:
    """A comma-separated list that admits what it leaves out."""
    listed = ", ".join(items[:limit])
    if len(items) > limit:
        return f"{listed} and {len(items) - limit} more"
    return listed


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"


def markdown_code(text: str) -> str:
    """A code span. Forges see no markup, HTML, mention, link or issue number inside one."""
    text = printable(one_line(text))
    fence = "`" * (_longest_backtick_run(text) + 1)
    padding = " " if "`" in text or not text else ""
    return f"{fence}{padding}{text}{padding}{fence}"


def markdown_block(text: str, language: str = "text") -> str:
    """A fenced block that `text` cannot close."""
    fence = "`" * max(3, _longest_backtick_run(text) + 1)
    return f"{fence}{language}\n{printable(text)}\n{fence}"


def _longest_backtick_run(text: str) -> int:
    return max(map(len, re.findall("`+", text)), default=0)


def nearest(wanted: str, choices: Iterable[str], limit: int = 5, cutoff: int = 60) -> list[str]:
    """Choices that look like `wanted`, best first: for suggesting, never for selecting."""
    from rapidfuzz import fuzz, process  # only refusals and checks pay for the import

    found = process.extract(
        wanted, sorted(choices), scorer=fuzz.ratio, processor=str.casefold, limit=limit, score_cutoff=cutoff
    )
    return [choice for choice, _, _ in found]


def name_matches(name: str, patterns: Iterable[str]) -> bool:
    return any(fnmatchcase(name, pattern) for pattern in patterns)

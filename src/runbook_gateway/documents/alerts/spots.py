"""What the place of some words in a notification says of them: `Triggered: Queue backlog` is a name after a label."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from runbook_gateway.documents.alerts.names import is_camel_case

# How far a line is followed on each side, so that one long line costs no more than many short ones.
_REACH_CHARS = 200
_LABEL_END = re.compile(r"[:：=\]][\W_]*+\Z")
_LABELLED_LINE = re.compile(
    r"^[^\n]{1,100}?(?:[:：]\**\s| = |\] )[^\w\n]*+(\w[^\n]{0,200}?)[ \t*`\"'.]*$", re.MULTILINE
)
_TITLE_LABEL = re.compile(
    r"(?i)(?:(?:alert|alarm|rule|monitor|policy|triggered|problem)(?: ?name)?|title|subject|summary|\A\W*name)"
    r"\W*[:：=\]]"
)
_SPEAKS_OF_ALERT = re.compile(
    r"(?i)\b(?:ale?rt|alarm|fir(?:e|ing)|trigger|incident|problem|paged|crit|warn|sev|p[0-4]\b|resolv|recover|ack\b)"
)
_LINE = re.compile(r"\S(?:[^\n]*\S)?")
_TITLE_WITHIN_CHARS = 4000
_ONLY_MARKS = re.compile(r"[\W_]*")
_PATH_GOES_ON = re.compile(r"[./]\w")
_JOINED_BEFORE = re.compile(r"[^\W_]([_-])\Z")
_JOINED_AFTER = re.compile(r"([_-])[^\W_]")


class Spot(NamedTuple):
    start: int
    end: int
    # The rest of the line, on each side of the words.
    before: str
    after: str
    is_on_first_line: bool
    is_on_only_line: bool

    @property
    def is_labelled(self) -> bool:
        """Whether the words are all of the line after a label."""
        return bool(_ONLY_MARKS.fullmatch(self.after) and _LABEL_END.search(self.before))

    @property
    def is_title(self) -> bool:
        """Whether the words stand where an alert's name would. Another label may introduce a host or a job."""
        if self.is_on_first_line:
            is_whole_line = _ONLY_MARKS.fullmatch(self.before + self.after) is not None
            return self.is_labelled or (is_whole_line and not self.is_on_only_line)
        return self.is_labelled and _TITLE_LABEL.search(self.before) is not None

    @property
    def is_in_notification(self) -> bool:
        """One line that speaks of no alert is more likely something that a person wrote."""
        return not self.is_on_only_line or _SPEAKS_OF_ALERT.search(f"{self.before} {self.after}") is not None

    @property
    def joined_by(self) -> str:
        """The hyphen or underscore that makes the words a part of a longer name, if there is one."""
        joints = [_JOINED_BEFORE.search(self.before[-2:]), _JOINED_AFTER.match(self.after)]
        return max((joint[1] for joint in joints if joint), default="")

    @property
    def is_in_path(self) -> bool:
        """Whether the words go on as a path or an address does: `disk-full.md`, `disk-full/README`."""
        return _PATH_GOES_ON.match(self.after) is not None

    @property
    def is_cut_short(self) -> bool:
        return self.after.startswith("…")


def spot_of(text: str, start: int, end: int) -> Spot:
    before = text[max(0, start - _REACH_CHARS) : start].rpartition("\n")[2]
    after = text[end : end + _REACH_CHARS].partition("\n")[0]
    is_on_first_line = len(before) == start
    is_on_only_line = is_on_first_line and end + len(after) == len(text)
    return Spot(start, end, before, after, is_on_first_line, is_on_only_line)


def labelled_values(text: str) -> Iterator[Spot]:
    """Yields the rest of each line that starts with a label."""
    for found in _LABELLED_LINE.finditer(text):
        yield spot_of(text, *found.span(1))


def title_in(text: str, is_json: bool) -> Spot | None:
    """Finds what best stands for an unknown alert's name: the words after a title's label, or the first line."""
    values = list(labelled_values(text[:_TITLE_WITHIN_CHARS]))
    choices = [spot for spot in values if spot.is_title and is_camel_case(text[spot.start : spot.end])]
    choices += [spot for spot in values if _TITLE_LABEL.search(spot.before)]
    if is_json:
        # The first string may be anything, even a routing key, so it takes a sentence to stand for a title.
        choices += [spot for spot in values if text.count(" ", spot.start, spot.end) > 1]
    elif first_line := _LINE.search(text):
        choices.append(spot_of(text, *first_line.span()))
    return choices[0] if choices else None

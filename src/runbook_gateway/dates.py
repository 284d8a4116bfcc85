"""Dates and periods as people type them."""

import calendar
import re
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, datetime, timedelta

_YEAR_FIRST = re.compile(r"(\d{4})([-/.])(\d\d?)\2(\d\d?)(?:[Tt ]\s*\d\d?:\d\d.*)?")
_YEAR_LAST = re.compile(r"(\d\d?)([-/.])(\d\d?)\2(\d{4}|\d\d)")
_SPELLED = ("%d %b %Y", "%d %B %Y", "%b %d %Y", "%B %d %Y", "%Y %b %d", "%Y %B %d")
_PERIOD = re.compile(r"(\d{1,5}) ?(d|days?|w|wks?|weeks?|mos?|months?|y|yrs?|years?)")
_NAMED_PERIODS = {
    "weekly": "1 week",
    "monthly": "1 month",
    "quarterly": "3 months",
    "yearly": "1 year",
    "annually": "1 year",
}


def parse_date(text: str) -> date:
    """Raises ValueError with the cause and the fix."""
    text = text.strip()
    if match := _YEAR_FIRST.fullmatch(text):
        return _real_date(text, int(match[1]), int(match[3]), int(match[4]))
    if match := _YEAR_LAST.fullmatch(text):
        month, day = sorted((int(match[1]), int(match[3])))
        if len(match[4]) == 2 or month < day <= 12:
            raise ValueError(f"{text!r} is ambiguous: day and month can be read either way. Write YYYY-MM-DD.")
        return _real_date(text, int(match[4]), month, day)
    with suppress(ValueError):
        return datetime.fromisoformat(text).date()
    words = re.sub(r"(?<=\d)(st|nd|rd|th)\b|(?<=\b[Ss]ep)t\b|[,./-]", " ", text)
    for pattern in _SPELLED:
        with suppress(ValueError):
            return datetime.strptime(words.strip(), pattern).date()
    raise ValueError(f"{text!r} is not a date. Write YYYY-MM-DD.")


def _real_date(text: str, year: int, month: int, day: int) -> date:
    try:
        return date(year, month, day)
    except ValueError:
        raise ValueError(f"{text!r} is not a day in the calendar. Correct it, as YYYY-MM-DD.") from None


@dataclass(frozen=True, slots=True)
class Period:
    days: int = 0
    months: int = 0

    @classmethod
    def parse(cls, text: str) -> "Period":
        """Raises ValueError with the cause and the fix."""
        words = " ".join(text.lower().split())
        match = _PERIOD.fullmatch(_NAMED_PERIODS.get(words, words))
        if not match or not (count := int(match[1])):
            raise ValueError(f"{text!r} is not a period. Write a number and days, weeks, months or years.")
        units = {"d": (count, 0), "w": (7 * count, 0), "m": (0, count), "y": (0, 12 * count)}
        return cls(*units[match[2][0]])

    def after(self, start: date) -> date:
        year, month = divmod(start.year * 12 + start.month - 1 + self.months, 12)
        try:
            day = min(start.day, calendar.monthrange(year, month + 1)[1])
            return date(year, month + 1, day) + timedelta(self.days)
        except (ValueError, OverflowError):
            return date.max

"""Dates and periods as people type them."""

import calendar
import re
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, datetime, timedelta

_YEAR_FIRST = re.compile(r"(?P<year>\d{4})([-/.])(?P<month>\d\d?)\2(?P<day>\d\d?)(?:[Tt ]\s*\d\d?:\d\d.*)?")
_YEAR_LAST = re.compile(r"(?P<first>\d\d?)([-/.])(?P<second>\d\d?)\2(?P<year>\d{4}|\d\d)")
# The "rd" of 3rd, the "t" of Sept, and punctuation.
_NOT_IN_SPELLED = re.compile(r"(?<=\d)(st|nd|rd|th)\b|(?<=\b[Ss]ep)t\b|[,./-]")
_SPELLED = ("%d %b %Y", "%d %B %Y", "%b %d %Y", "%B %d %Y", "%Y %b %d", "%Y %B %d")
_PERIOD = re.compile(r"(?P<count>\d{1,5}) ?(?P<unit>d|days?|w|wks?|weeks?|mos?|months?|y|yrs?|years?)")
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
    found = _YEAR_FIRST.fullmatch(text)
    if found:
        return _real_date(text, int(found["year"]), int(found["month"]), int(found["day"]))
    found = _YEAR_LAST.fullmatch(text)
    if found:
        # The order is clear only if one number is too large for a month, or both are the same.
        month, day = sorted((int(found["first"]), int(found["second"])))
        if len(found["year"]) == 2 or month < day <= 12:
            raise ValueError(f"{text!r} is ambiguous: day and month can be read either way. Write YYYY-MM-DD.")
        return _real_date(text, int(found["year"]), month, day)
    with suppress(ValueError):
        return datetime.fromisoformat(text).date()
    words = _NOT_IN_SPELLED.sub(" ", text)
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
        found = _PERIOD.fullmatch(_NAMED_PERIODS.get(words, words))
        if found is None or int(found["count"]) == 0:
            raise ValueError(f"{text!r} is not a period. Write a number and days, weeks, months or years.")
        count = int(found["count"])
        by_initial = {
            "d": cls(days=count),
            "w": cls(days=7 * count),
            "m": cls(months=count),
            "y": cls(months=12 * count),
        }
        return by_initial[found["unit"][0]]

    def after(self, start: date) -> date:
        year, month = divmod(start.year * 12 + start.month - 1 + self.months, 12)
        try:
            day = min(start.day, calendar.monthrange(year, month + 1)[1])
            return date(year, month + 1, day) + timedelta(self.days)
        except (ValueError, OverflowError):
            return date.max

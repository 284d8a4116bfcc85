"""Picking the usage lines out of a log, which may hold anything else too."""

import codecs
import gzip
import io
import sys
import zlib
from collections.abc import Iterator
from contextlib import AbstractContextManager, nullcontext
from datetime import UTC, datetime
from typing import IO, Annotated, Literal, cast

from pydantic import AwareDatetime, Field, TypeAdapter, ValidationError
from pydantic_core import from_json
from typing_extensions import TypedDict

from runbook_gateway.errors import SetupError
from runbook_gateway.usage.format import EVENT, Kind

STDIN = "-"
# The gateway's own longest lines are a fraction of this.
MAX_LINE_CHARS = 256 * 1024
_GZIP_START = b"\x1f\x8b"
_UTF16_STARTS = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE, b"{\0", b"\0{")
_OUR_START = '{"format"'

# Far from the calendar's ends, where a change of time zone would overflow.
_Time = Annotated[AwareDatetime, Field(gt=datetime(1970, 1, 1, tzinfo=UTC), lt=datetime(9000, 1, 1, tzinfo=UTC))]


class LogLine(TypedDict):
    """What the report needs from format 1."""

    format: Literal[1]
    event: Literal["usage"]
    time: _Time
    caller: str
    kind: Kind
    text: str
    outcome: str
    returned: list[str]
    read: str | None
    missed: list[str]


_validated = TypeAdapter(LogLine).validator.validate_json


def lines_in(path: str) -> Iterator[LogLine | None]:
    """None for each line that is cut short or is no usage line. Raises SetupError."""
    name = "stdin" if path == STDIN else path
    try:
        with _opened(path) as stream:
            for text in _texts(_decoded(stream, name)):
                if not text.isspace():
                    yield _parsed(text)
    except (gzip.BadGzipFile, EOFError, zlib.error):
        raise SetupError(f"The usage log {name} is a damaged gzip file. Copy it again, or leave it out.") from None
    except OSError as error:
        raise SetupError(f"Cannot read the usage log {name}: {error.strerror}.") from None


def _opened(path: str) -> AbstractContextManager[IO[bytes]]:
    if path == STDIN:
        return nullcontext(sys.stdin.buffer)
    return open(path, "rb")


def _decoded(stream: IO[bytes], name: str) -> IO[str]:
    buffered = io.BufferedReader(cast(io.RawIOBase, stream))
    start = buffered.peek()
    if start.startswith(_UTF16_STARTS):
        raise SetupError(f"The usage log {name} is UTF-16. Save it as UTF-8.")
    # As logrotate leaves the older ones.
    if start.startswith(_GZIP_START):
        return gzip.open(buffered, "rt", encoding="utf-8", errors="replace")
    return io.TextIOWrapper(buffered, encoding="utf-8", errors="replace")


def _texts(stream: IO[str]) -> Iterator[str]:
    """Each line, cut to a length that is safe to hold."""
    while text := stream.readline(MAX_LINE_CHARS):
        yield text
        rest = text
        while rest and not rest.endswith("\n"):
            rest = stream.readline(MAX_LINE_CHARS)


def _parsed(text: str) -> LogLine | None:
    if EVENT not in text:
        return None
    # Before it may stand a time and a pod's name, or the stump of a line that a full disk cut short.
    start = text.rfind(_OUR_START)
    if start < 0:
        start = text.find("{")
    try:
        line: LogLine = _validated(text[start:])
    except ValidationError:
        return _unwrapped(text[start:])
    return line


def _unwrapped(text: str) -> LogLine | None:
    """Docker's log files and log collectors keep each line as a string inside JSON of their own."""
    try:
        wrapper = from_json(text)
    except ValueError:
        return None
    if not isinstance(wrapper, dict):
        return None
    for value in wrapper.values():
        if isinstance(value, str) and _OUR_START in value:
            return _parsed(value)
    return None

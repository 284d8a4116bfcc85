"""The tally agrees with a plain reading of its rule, and no line of a log can stop it."""

from collections import Counter
from datetime import UTC, datetime, timedelta

from hypothesis import given
from hypothesis import strategies as st
from support import PROJECT

from runbook_gateway.report.log_lines import lines_in
from runbook_gateway.report.tally import READ_WITHIN_SECONDS, new_tally

START = datetime(2026, 1, 1, tzinfo=UTC)
WINDOW = timedelta(seconds=READ_WITHIN_SECONDS)
WHOLE_LINE = (PROJECT / "tests/stored/usage-format-1.jsonl").read_bytes().splitlines()[0]
ids = st.sampled_from(["a", 'b/"é"', "1"])


@st.composite
def lookups(draw):
    time = START + draw(st.integers(0, 6)) * WINDOW / 2
    line = {"time": time, "caller": draw(st.sampled_from("xy")), "text": draw(st.sampled_from("pqr"))}
    if draw(st.booleans()):
        return line | {"kind": "service", "returned": [], "read": draw(ids), "missed": []}
    hits = draw(st.lists(ids, max_size=2))
    return line | {"kind": "search", "returned": hits, "read": None, "missed": [] if hits else [line["text"]]}


def follows_up(line, search):
    is_soon_after = search["time"] <= line["time"] <= search["time"] + WINDOW
    return is_soon_after and line["caller"] == search["caller"] and line["read"] in search["returned"]


@given(st.lists(lookups(), max_size=20))
def test_misses_in_any_order_of_lines(lines):
    searches = [line for line in lines if line["kind"] == "search"]
    failed = [search["text"] for search in searches if not any(follows_up(line, search) for line in lines)]
    with new_tally() as tally:
        tally.add(lines, since=None)
        assert {miss.text: miss.times for miss in tally.misses(10)} == Counter(failed)


@given(st.integers(0, len(WHOLE_LINE)), st.binary(max_size=20))
def test_a_damaged_line_costs_no_other(tmp_path, cut, junk):
    log = tmp_path / "log"
    log.write_bytes(b"\n".join([WHOLE_LINE, WHOLE_LINE[:cut] + junk, WHOLE_LINE]))
    first, *_, last = lines_in(str(log))
    assert first["text"] == "too many clients"
    assert last == first

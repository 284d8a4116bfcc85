"""The reading that comes with an alert or a strong hit: which part of the page it is, and what it says of that."""

from support import ask, page

from runbook_gateway.tools.unasked_readings import section_reading

CAUTION = "Page the database owner before you change anything."


def read_section(folder, anchor, **limit):
    view = folder.view()
    entry = view.served("a", None)
    return section_reading(view, entry, anchor and entry.document.outline.section(anchor), **limit)


def test_a_section_brings_the_opening_of_its_page(folder):
    folder.write({"a.md": page("A", f"{CAUTION}\n\n## DiskFull\n\nGrow it.\n\n## Other\n\nWait.")})
    reading = read_section(folder, "diskfull")
    assert reading["text"] == "## DiskFull\n\nGrow it.\n\n"
    assert reading["preamble"] == CAUTION
    [warning] = reading["warnings"]
    assert warning.startswith("This is only a part")
    assert folder.verify(warning.split()[-1].removesuffix("."), CAUTION)["quote_found"]


def test_a_whole_page_is_read_as_read_runbook_reads_it(folder):
    folder.write({"a.md": page("A", f"{CAUTION}\n\n## Fix\n\nGrow it.")})
    assert read_section(folder, None) == folder.read("a")
    assert read_section(folder, "a") == folder.read("a", section="a")


def test_a_reading_within_a_limit_goes_on_where_it_ended(folder):
    text = page("A", "\n\n".join(f"Step {number}: check the gauge." for number in range(1500)))
    readings = [read_section(folder.write({"a.md": text}), None, max_chars=3000)]
    assert 2900 < len(readings[0]["text"]) <= 3000
    assert "The steps go on" in readings[0]["warnings"][-1]
    view = folder.view()
    while cursor := readings[-1]["next_cursor"]:
        readings.append(ask(view, "read_runbook", service="a", cursor=cursor))
    assert "".join(reading["text"] for reading in readings) == text


def test_a_cursor_past_its_page_is_refused(folder):
    reading = read_section(folder.write({"a.md": page("A", "Check it.\n\n" * 100)}), None, max_chars=300)
    assert folder.read("a", cursor=reading["next_cursor"] + "000")["error"] == "invalid_arguments"

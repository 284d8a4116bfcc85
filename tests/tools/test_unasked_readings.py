"""The reading that comes with an alert or a strong hit: which part of the page it is, and what it says of that."""

import json
import subprocess
import sys

import pytest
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


@pytest.mark.parametrize("directive", ['--8<-- "_caution.md"', "[!INCLUDE [caution](_caution.md)]"])
def test_a_warning_that_is_included_at_the_top_comes_with_a_section(folder, directive):
    later = '## Other\n\n--8<-- "_other.md"'
    text = page("A", f"{directive}\n\n## DiskFull\n\nGrow it.\n\n{later}")
    folder.write({"a.md": text, "_caution.md": CAUTION + "\n", "_other.md": "Wait.\n"})
    [included] = read_section(folder, "diskfull")["includes"]
    assert included["text"].strip() == CAUTION
    assert folder.verify(included["citation"], CAUTION)["quote_found"]


def test_a_whole_page_is_read_as_read_runbook_reads_it(folder):
    folder.write({"a.md": page("A", f"{CAUTION}\n\n## Fix\n\nGrow it.")})
    assert read_section(folder, None) == folder.read("a")
    assert read_section(folder, "a") == folder.read("a", section="a")


def test_a_reading_within_a_limit_goes_on_where_it_ended(folder):
    text = page("A", "\n\n".join(f"Step {number}: check the gauge." for number in range(1500)))
    readings = [read_section(folder.write({"a.md": text}), None, max_chars=3000)]
    assert 2900 < len(readings[0]["text"]) <= 3000
    assert "The steps go on" in readings[0]["warnings"][0]
    view = folder.view()
    while cursor := readings[-1]["next_cursor"]:
        readings.append(ask(view, "read_runbook", service="a", cursor=cursor))
    assert "".join(reading["text"] for reading in readings) == text


def test_a_cursor_past_its_page_is_refused(folder):
    reading = read_section(folder.write({"a.md": page("A", "Check it.\n\n" * 100)}), None, max_chars=300)
    assert folder.read("a", cursor=reading["next_cursor"] + "000")["error"] == "invalid_arguments"


def padding(chars=1500):
    return "Take your time, and write down what you see. " * (chars // 45)


def section(title, text="", has_code=True):
    code = "```sh\nopsctl run\n```\n\n" if has_code else ""
    return f"{title}\n\n{text} {padding()}\n\n{code}"


def opened(folder, title, sections, query, top=CAUTION):
    result = folder.write({"a.md": page(title, f"{top}\n\n" + "".join(sections))}).ask("search_runbooks", query=query)
    assert result["results"][0]["chars"] > 4000
    return result["reading"]


def headings(reading):
    return [line for line in reading["text"].splitlines() if line.startswith("#")]


OTHER_TASKS = [section("## Rotate the keys"), section("## Add a shard"), section("## Upgrade the driver")]


def test_a_short_page_comes_whole_with_a_strong_hit_and_the_other_hits_are_brief(folder):
    others = {f"{name}.md": page(name, "This mentions a volume.") for name in "bcdef"}
    folder.write({"a.md": page("Disk full", "## Fix\n\nGrow the volume."), **others})
    result = folder.ask("search_runbooks", query="disk full volume")
    assert result["reading"] == folder.read("a")
    assert result["results"][0]["chars"] == len(result["reading"]["text"])
    assert [(hit["summary"], hit["snippet"]) for hit in result["results"][1:]] == [(None, None)]
    assert len(folder.ask("search_runbooks", query="disk full volume", limit=5)["results"]) == 5
    assert folder.ask("search_runbooks", query="volume")["reading"] is None


@pytest.mark.parametrize("front, summary", [({}, None), ({"summary": "When it is hungry."}, "When it is hungry.")])
def test_a_summary_that_the_reading_repeats_is_left_out(folder, front, summary):
    folder.write({"a.md": page("Feed the walrus", f"{CAUTION}\n\n{padding()}", **front)})
    assert folder.ask("search_runbooks", query="feed the walrus")["results"][0]["summary"] == summary


def test_one_task_of_a_handbook_comes_with_the_opening_and_the_main_sections(folder):
    sections = [*OTHER_TASKS[:2], section("## Rebuild the walrus index"), OTHER_TASKS[2]]
    reading = opened(folder, "Handbook", sections, "rebuild the walrus index")
    assert reading["text"] == folder.read("a", section="rebuild-the-walrus-index")["text"]
    assert reading["citation"].endswith("#rebuild-the-walrus-index")
    assert reading["preamble"].startswith(CAUTION)
    assert [listed["anchor"] for listed in reading["sections"]] == [
        "rotate-the-keys",
        "add-a-shard",
        "rebuild-the-walrus-index",
        "upgrade-the-driver",
    ]
    assert "only a part" in reading["warnings"][0]
    assert reading["next_cursor"] is None


@pytest.mark.parametrize("numbered", ["{}. Go on", "Step {}", "Schritt {}: weiter", "**Phase {}** (careful)"])
@pytest.mark.parametrize("parent", ["", "## Replace a node\n\nOnly by day.\n\n"])
def test_a_last_step_comes_with_those_before_it(folder, numbered, parent):
    level = "###" if parent else "##"
    titles = [f"{level} {numbered.format(number)}" for number in (1, 2, 3)]
    steps = [section(titles[0]), section(titles[1]), section(titles[2], "Feed the walrus.")]
    reading = opened(folder, "Handbook", [*OTHER_TASKS, parent, *steps], "feed the walrus")
    assert headings(reading) == ["## Replace a node"] * bool(parent) + titles
    assert folder.verify(reading["citation"], reading["text"])["quote_found"]


def test_a_symptom_comes_with_its_fix_and_not_with_the_next_problem(folder):
    titles = ["## Symptoms", "## Checks", "## Mitigation"]
    first = [section(titles[0], "The walrus sulks.", has_code=False), *map(section, titles[1:])]
    reading = opened(folder, "Handbook", [*first, *map(section, titles)], "the walrus sulks")
    assert headings(reading) == titles
    assert "walrus" in reading["text"]


def test_a_fix_comes_with_the_checks_and_prerequisites_before_it(folder):
    sections = [
        section("## History", has_code=False),
        section("## Prerequisites", has_code=False),
        section("## Confirm it"),
        section("## Resolution", "Feed the walrus."),
    ]
    reading = opened(folder, "Handbook", sections, "feed the walrus")
    assert headings(reading) == ["## Prerequisites", "## Confirm it", "## Resolution"]


@pytest.mark.parametrize(
    "step", ["- [ ] Check it in [the console]({url})", "1. [Open the console]({url}) and check it"]
)
def test_steps_that_are_full_of_links_are_no_list_of_links(folder, step):
    steps = "## Steps\n\n" + f"{step.format(url='https://example.com')}\n" * 4 + "\n"
    assert headings(opened(folder, "Move the walrus", [steps, *OTHER_TASKS], "move the walrus"))[0] == "## Steps"


def test_a_fix_at_the_end_of_a_handbook_is_not_every_tasks(folder):
    sections = [section("## Feed the walrus"), *OTHER_TASKS, section("## Recovery")]
    assert headings(opened(folder, "Handbook", sections, "feed the walrus")) == ["## Feed the walrus"]


def test_a_page_that_is_found_for_its_subject_is_read_from_its_first_step(folder):
    contents = "## Contents\n\n" + "".join(f"{number}. [Disk is full](#part-{number})\n" for number in (1, 2, 3))
    mail = "## Mail to send\n\nYour disk is full. When a disk is full, work stops, so a full disk needs you.\n"
    sections = [contents, section("## Find the files"), section("## Delete them"), section("## Look again"), mail]
    reading = opened(folder, "When a disk fills up and is full", sections, "disk is full")
    assert headings(reading)[:2] == ["## Find the files", "## Delete them"]
    assert reading["preamble"] == CAUTION


def test_sections_that_may_be_further_steps_are_said_to_be_so(folder):
    sections = [section(f"## {title}") for title in ("Drain it", "Stop it", "Swap it", "Start it", "Troubleshooting")]
    reading = opened(folder, "Replace the walrus", sections, "replace the walrus")
    assert headings(reading) == ["## Drain it", "## Stop it"]
    assert "may be further steps" in reading["warnings"][-1]
    assert folder.read("a", cursor=reading["warnings"][-1].split('"')[1])["text"].startswith("## Swap it")


def test_a_heading_that_says_what_the_title_does_not_is_where_the_reading_starts(folder):
    sections = [*OTHER_TASKS, section("## Restoring", padding(2000))]
    reading = opened(folder, "Walrus backups", sections, "restore walrus backups", top="About walrus backups.")
    assert headings(reading) == ["## Restoring"]


def test_a_long_procedure_goes_on_under_a_cursor(folder):
    steps = [section(f"## Step {number}") for number in range(1, 10)]
    reading = opened(folder, "Move the walrus", [*steps, *OTHER_TASKS], "move the walrus")
    rest = folder.read("a", cursor=reading["next_cursor"])
    assert (reading["text"] + rest["text"]).strip() == "".join(steps).strip()


def test_a_match_far_into_a_page_without_headings_is_shown_and_said_to_be_midway(folder):
    paragraphs = [f"{padding(500)}\n\n"] * 100
    reading = opened(
        folder, "Notes", [*paragraphs, "Set `walrus_feed_rate` to 5.\n\n", *paragraphs], "walrus_feed_rate"
    )
    assert "walrus_feed_rate" in reading["text"]
    assert len(reading["text"]) < 8000
    assert any(warning.startswith("The steps start before") for warning in reading["warnings"])


@pytest.mark.parametrize(
    "top, preamble",
    [
        (f"<!-- toc -->\n\n- [One](#one)\n- [Two](#two)\n\n![Chart](a.png)\n\n{CAUTION}", CAUTION),
        (f"## Overview\n\n{CAUTION}", CAUTION),
        (f"{CAUTION} " * 20, " ".join([CAUTION] * 11)),
        (f"{CAUTION}\n\n```sh\n" + "opsctl drain \\\n" * 60 + "```", CAUTION),
        ("", None),
    ],
)
def test_a_preamble_is_the_first_words_that_say_something_and_never_half_a_command(folder, top, preamble):
    folder.write({"a.md": page("A", f"{top}\n\n## DiskFull\n\nGrow it.")})
    assert read_section(folder, "diskfull")["preamble"] == preamble


@pytest.mark.parametrize("command", [["alert", "DiskFull"], ["search", "disk full grow the volume"]])
def test_the_command_line_joins_a_long_section_and_keeps_the_opening(folder, command):
    steps = "\n\n".join(f"Step {number}: check the gauge." for number in range(1500))
    top = f'{CAUTION}\n\n--8<-- "_caution.txt"'
    body = f"{top}\n\n## Other\n\nWait.\n\n## DiskFull\n\nGrow the volume.\n\n{steps}\n\n## Last\n\nWait."
    folder.write({"a.md": page("A", body), "_caution.txt": "Take a snapshot first.\n"})
    arguments = [sys.executable, "-m", "runbook_gateway", *command, "--json", "--config", folder.config]
    reading = json.loads(subprocess.check_output(arguments))["reading"]
    assert "Step 1499" in reading["text"]
    assert reading["preamble"].startswith(CAUTION)
    assert [included["text"].strip() for included in reading["includes"]] == ["Take a snapshot first."]

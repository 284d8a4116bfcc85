"""Printing a reading."""

import sys

from runbook_gateway.catalog.includes import is_markdown_include, language_of
from runbook_gateway.cli.output import markdown, say, warn
from runbook_gateway.ids import Citation
from runbook_gateway.text import markdown_block
from runbook_gateway.tools.files import ReadingWithImage
from runbook_gateway.tools.reading import Reading


def keep_opening(whole: Reading, first_piece: Reading) -> None:
    """A section that is read again whole comes without the top of its page, where the warnings stand."""
    if Citation.parse(whole["citation"]).section is None:
        return
    whole["preamble"] = first_piece["preamble"]
    known = {included["citation"] for included in whole["includes"]}
    above = [included for included in first_piece["includes"] if included["citation"] not in known]
    whole["includes"] = above + whole["includes"]


def print_reading(reading: Reading) -> None:
    provenance = reading["provenance"]
    facts = [reading["citation"], reading["owner"], provenance["url"] or provenance["path"]]
    if reading["revision"] not in reading["citation"]:
        facts.insert(1, f"revision {reading['revision']}")
    say(" | ".join(filter(None, facts)) + "\n")
    if _is_image(reading):
        say("This is an image. An assistant gets it whole; open the file to see it.")
    if preamble := reading["preamble"]:
        markdown(preamble)
        say("\n[…]\n")
    _print_text(reading["text"], Citation.parse(reading["citation"]).file)
    for label, url in reading["references"].items():
        say(f"[{label}]: {url}")
    for included in reading["includes"]:
        say(f"\nIncluded: {included['citation']}\n")
        _print_text(included["text"], included["path"])
    # Last, so that they are still on the screen after a long runbook.
    sys.stdout.flush()
    warn(reading["warnings"])


def _is_image(reading: object) -> bool:
    return isinstance(reading, ReadingWithImage)


def _print_text(text: str, path: str | None) -> None:
    is_code = path is not None and not is_markdown_include(path)
    if path and is_code and text and sys.stdout.isatty():
        text = markdown_block(text, language_of(path))
    markdown(text)

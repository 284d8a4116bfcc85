"""A review as text, Markdown or JSON. Text and Markdown share one layout."""

import json
from collections import Counter
from collections.abc import Callable, Iterator
from typing import Any

from runbook_gateway.documents.commands import is_destructive
from runbook_gateway.documents.differences import Piece, word_changes
from runbook_gateway.review.diff import Review, RunbookChange
from runbook_gateway.text import counted, markdown_block, markdown_code, one_line, printable, shorten

# A GitHub comment holds 65,536 characters.
MAX_MARKDOWN_CHARS = 60_000
_LEADING_KEYS = ("status", "owner", "alerts", "replaced_by")


class _Text:
    """With colour codes, which the CLI strips outside a terminal."""

    def heading(self, text: str) -> str:
        return f"\n\x1b[1m{text}\x1b[0m"

    def item(self, text: str, depth: int = 0) -> str:
        return "  " * (depth + 1) + text

    def quoted(self, text: str) -> str:
        return printable(one_line(text))

    def piece(self, piece: Piece) -> str:
        shape = {"same": "{}", "removed": "\x1b[31m[-{}-]\x1b[0m", "added": "\x1b[32m{{+{}+}}\x1b[0m"}
        return shape[piece[0]].format(self.quoted(piece[1]))

    def commands(self, name: str, lines: list[str]) -> Iterator[str]:
        yield self.item(self.quoted(name))
        for line in lines:
            yield self.item(f"\x1b[{31 if line[0] == '-' else 32}m{printable(line)}\x1b[0m", 1)


class _Markdown(_Text):
    """All that comes from a runbook stands inside code."""

    def heading(self, text: str) -> str:
        return f"\n### {text}\n"

    def item(self, text: str, depth: int = 0) -> str:
        return "  " * depth + "- " + text

    def quoted(self, text: str) -> str:
        return markdown_code(shorten(text, 1000))

    def piece(self, piece: Piece) -> str:
        return {"same": "{}", "removed": "~~{}~~", "added": "**{}**"}[piece[0]].format(self.quoted(piece[1]))

    def commands(self, name: str, lines: list[str]) -> Iterator[str]:
        for start in range(0, len(lines), 50):
            block = markdown_block("\n".join(shorten(line, 1000) for line in lines[start : start + 50]), "diff")
            yield f"In {self.quoted(name)}:\n\n{block}\n"


def _layout(review: Review, style: _Text) -> Iterator[str]:
    if not review.changes and not review.alerts:
        yield "No runbook changes."
        return
    kinds = Counter(change.change for change in review.changes)
    breakdown = ", ".join(f"{count} {kind}" for kind, count in kinds.items())
    yield f"{counted(len(review.changes), 'runbook')} changed" + (f": {breakdown}." if kinds else ".")
    parts = {
        "Runbooks": [line for change in review.changes for line in _identity(change, style)],
        "Commands": [line for change in review.changes for line in _commands(change, style)],
        "Metadata": [line for change in review.changes for line in _metadata(change, style)],
        "Alerts": [
            style.item(f"{style.quoted(alert.alert)}: {_from_to(alert.before, alert.after, style, 'no runbook')}")
            for alert in review.alerts
        ],
        "Sections": [line for change in review.changes for line in _sections(change, style)],
    }
    for heading, lines in parts.items():
        if lines:
            yield style.heading(heading)
            yield from lines


def _identity(change: RunbookChange, style: _Text) -> Iterator[str]:
    name, comparison = style.quoted(change.id), change.comparison
    if change.previous_id:
        yield style.item(f"renamed {style.quoted(change.previous_id)} → {name}")
    elif change.change != "modified":
        yield style.item(f"{change.change} {name}")
    elif change.previous_path:
        yield style.item(f"moved {name} from {style.quoted(change.previous_path)} to {style.quoted(change.path)}")
    elif not (comparison.metadata or comparison.sections or change.warnings):
        yield style.item(f"{name}: layout only")
    for warning in change.warnings:
        yield style.item(f"{name}: {style.quoted(warning)}")


def _commands(change: RunbookChange, style: _Text) -> Iterator[str]:
    lines = []
    for sign, commands in (("-", change.comparison.removed_commands), ("+", change.comparison.added_commands)):
        for command in commands:
            mark = "[destructive] " if is_destructive(command) else ""
            lines += [f"{sign} {line}" for line in (mark + command).split("\n")]
    if lines:
        yield from style.commands(change.id, lines)


def _from_to(before: Any, after: Any, style: _Text, if_empty: str = "none") -> str:
    texts = (", ".join(map(str, value)) if isinstance(value, list) else value for value in (before, after))
    return " → ".join(style.quoted(str(text)) if text else if_empty for text in texts)


def _metadata(change: RunbookChange, style: _Text) -> Iterator[str]:
    metadata = change.comparison.metadata
    for key in sorted(metadata, key=lambda key: key not in _LEADING_KEYS):
        before, after = metadata[key]["from"], metadata[key]["to"]
        if change.change in ("modified", "renamed") or (key in _LEADING_KEYS and "active" not in (before, after)):
            yield style.item(f"{style.quoted(change.id)} {style.quoted(key)}: {_from_to(before, after, style)}")


def _sections(change: RunbookChange, style: _Text) -> Iterator[str]:
    for section in change.comparison.sections if change.change in ("modified", "renamed") else ():
        name = f"{change.id}#{section.anchor}" if section.anchor else change.id
        yield style.item(f"{style.quoted(name)} {section.change}")
        for passage in word_changes(section.old_text, section.new_text):
            yield style.item(" ".join(map(style.piece, passage[:200])) + (" …" if passage[200:] else ""), 1)


def as_text(review: Review) -> str:
    return "\n".join(_layout(review, _Text()))


def as_markdown(review: Review) -> str:
    blocks, size = ["## Runbook changes\n"], 0
    for block in _layout(review, _Markdown()):
        size += len(block) + 1
        if size > MAX_MARKDOWN_CHARS:
            blocks.append("\n**The rest does not fit here.** Run `runbook-gateway diff` to see all of it.")
            break
        blocks.append(block)
    return "\n".join(blocks)


def as_json(review: Review) -> str:
    changes = [
        {
            "id": change.id,
            "change": change.change,
            "path": change.path,
            "previous_id": change.previous_id,
            "previous_path": change.previous_path,
            "metadata": change.comparison.metadata,
            "sections": [{"anchor": s.anchor, "change": s.change} for s in change.comparison.sections],
            "commands": change.comparison.commands,
            "warnings": change.warnings,
        }
        for change in review.changes
    ]
    alerts = [{"alert": change.alert, "from": change.before, "to": change.after} for change in review.alerts]
    return json.dumps({"changes": changes, "alerts": alerts}, indent=2)


FORMATS: dict[str, Callable[[Review], str]] = {"text": as_text, "markdown": as_markdown, "json": as_json}

"""A review as text, Markdown or JSON. Text and Markdown share one layout."""

import json
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from runbook_gateway.documents.comparing.command_changes import ChangedCommand
from runbook_gateway.documents.comparing.differences import line_changes
from runbook_gateway.review.diff import Review, RunbookChange
from runbook_gateway.review.diff_alerts import AlertChange, Edit
from runbook_gateway.review.diff_commands import ChangedCommands, command_lines
from runbook_gateway.review.diff_sections import passages
from runbook_gateway.review.diff_styles import MarkdownStyle, TextStyle
from runbook_gateway.text import counted

# A GitHub comment holds 65,536 characters.
MAX_MARKDOWN_CHARS = 60_000
_LEADING_KEYS = ("status", "owner", "alerts", "replaced_by")
_PIECES_IN_PASSAGE = 200
_EXPRESSION_CONTEXT_LINES = 2


def _layout(review: Review, style: TextStyle) -> Iterator[str]:
    yield _summary(review)
    parts: dict[str, Iterable[str]] = {
        "Warnings": [style.item(style.quoted(warning)) for warning in review.warnings],
        "Runbooks": _for_each(review.changes, _identity, style),
        "Commands": _for_each(review.changes, _commands, style),
        "Metadata": _for_each(review.changes, _metadata, style),
        "Alerts": _for_each(review.alerts, _alert, style),
        "Sections": _for_each(review.changes, _sections, style),
    }
    for heading, lines in parts.items():
        for number, line in enumerate(lines):
            if number == 0:
                yield style.heading(heading)
            yield line


def _for_each(changes: list[Any], write: Callable[[Any, TextStyle], Iterator[str]], style: TextStyle) -> Iterator[str]:
    for change in changes:
        yield from write(change, style)


def _summary(review: Review) -> str:
    sentences = []
    for noun, changes in (("runbook", review.changes), ("alert", review.alerts)):
        if changes:
            kinds = Counter(change.change for change in changes)
            breakdown = ", ".join(f"{count} {kind}" for kind, count in kinds.items())
            sentences.append(f"{counted(len(changes), noun)} changed: {breakdown}.")
    return " ".join(sentences) or "No runbook changes."


def _identity(change: RunbookChange, style: TextStyle) -> Iterator[str]:
    name = style.quoted(change.id)
    if change.previous_id:
        yield style.item(f"renamed {style.quoted(change.previous_id)} → {name}")
    elif change.change != "modified":
        yield style.item(f"{change.change} {name}")
    elif change.previous_path:
        yield style.item(f"moved {name} from {style.quoted(change.previous_path)} to {style.quoted(change.path)}")
    elif not (change.comparison.metadata or change.comparison.sections or change.warnings):
        yield style.item(f"{name}: layout only")
    for warning in change.warnings:
        yield style.item(f"{name}: {style.quoted(warning)}")


def _commands(change: RunbookChange, style: TextStyle) -> Iterator[str]:
    pieces = list(command_lines(change))
    if pieces:
        yield style.item(style.quoted(change.id))
        yield from style.lines(pieces)


def _value(value: Any, style: TextStyle, if_empty: str = "none") -> str:
    if isinstance(value, list):
        value = ", ".join(map(str, value))
    return style.quoted(str(value)) if value else if_empty


def _metadata(change: RunbookChange, style: TextStyle) -> Iterator[str]:
    metadata = change.comparison.metadata
    for key in sorted(metadata, key=lambda key: key not in _LEADING_KEYS):
        before = metadata[key]["from"]
        after = metadata[key]["to"]
        # Of an added or a removed runbook, every key has changed, and only a few are worth a line.
        is_notable = key in _LEADING_KEYS and "active" not in (before, after)
        if change.has_both_sides or is_notable:
            subject = f"{style.quoted(change.id)} {style.quoted(key)}"
            yield style.item(f"{subject}: {_value(before, style)} → {_value(after, style)}")


def _alert(alert: AlertChange, style: TextStyle) -> Iterator[str]:
    name = style.quoted(alert.alert)
    before = _value(alert.before, style, "no runbook")
    after = _value(alert.after, style, "no runbook")
    if alert.change == "added":
        yield style.item(f"{name} added: {after}")
    elif alert.change == "removed":
        yield style.item(f"{name} removed" + (f": it led to {before}" if alert.before else ""))
    elif alert.change == "relinked":
        yield style.item(f"{name}: {before} → {after}")
    elif alert.before != alert.after:
        yield style.item(f"{name} modified: {before} → {after}")
    elif not alert.after:
        yield style.item(f"{name} modified: it has no runbook")
    else:
        verdict = "changed too" if alert.runbook_changed else "did not change"
        yield style.item(f"{name} modified: its runbook, {after}, {verdict}")
    if alert.expression and alert.pending_for:
        old = _trigger_lines(alert.expression.before, alert.pending_for.before)
        new = _trigger_lines(alert.expression.after, alert.pending_for.after)
        for pieces in line_changes(old, new, _EXPRESSION_CONTEXT_LINES):
            yield from style.lines(pieces)


def _trigger_lines(expression: str, pending_for: str) -> list[str]:
    return [*expression.split("\n"), f"for: {pending_for}"]


def _sections(change: RunbookChange, style: TextStyle) -> Iterator[str]:
    if not change.has_both_sides:
        return
    shown = ChangedCommands(change.changed_commands)
    for section in change.comparison.sections:
        name = f"{change.id}#{section.anchor}" if section.anchor else change.id
        yield style.item(f"{style.quoted(name)} {section.change}")
        for passage in passages(shown.left_out_of(section.old_text), shown.left_out_of(section.new_text)):
            if passage.is_lines:
                yield from style.lines(passage.pieces)
                continue
            words = [style.words(piece) for piece in passage.pieces[:_PIECES_IN_PASSAGE]]
            if len(passage.pieces) > _PIECES_IN_PASSAGE:
                words.append("…")
            yield style.item(" ".join(words), depth=1)


def as_text(review: Review) -> str:
    return "\n".join(_layout(review, TextStyle()))


def as_markdown(review: Review) -> str:
    blocks = ["## Runbook changes\n"]
    size = 0
    for block in _layout(review, MarkdownStyle()):
        size += len(block) + 1
        if size > MAX_MARKDOWN_CHARS:
            blocks.append("\n**The rest does not fit here.** Run `runbook-gateway diff` to see all of it.")
            break
        blocks.append(block)
    return "\n".join(blocks)


def as_json(review: Review) -> str:
    changes = [_runbook_json(change) for change in review.changes]
    alerts = [_alert_json(alert) for alert in review.alerts]
    return json.dumps({"changes": changes, "alerts": alerts, "warnings": review.warnings}, indent=2)


def _runbook_json(change: RunbookChange) -> dict[str, Any]:
    return {
        "id": change.id,
        "change": change.change,
        "path": change.path,
        "previous_id": change.previous_id,
        "previous_path": change.previous_path,
        "metadata": change.comparison.metadata,
        "sections": [{"anchor": section.anchor, "change": section.change} for section in change.comparison.sections],
        "commands": change.comparison.commands,
        "changed_commands": [_changed_command_json(changed) for changed in change.changed_commands],
        "warnings": change.warnings,
    }


def _changed_command_json(changed: ChangedCommand) -> dict[str, Any]:
    differences = [{"from": old, "to": new} for old, new in changed.differences]
    return {"from": changed.old.text, "to": changed.new.text, "differences": differences}


def _alert_json(alert: AlertChange) -> dict[str, Any]:
    fields: dict[str, Any] = {"alert": alert.alert, "change": alert.change, "from": alert.before, "to": alert.after}
    if alert.expression and alert.pending_for:
        fields["expression"] = _edit_json(alert.expression)
        fields["pending_for"] = _edit_json(alert.pending_for)
        fields["runbook_changed"] = alert.runbook_changed
    return fields


def _edit_json(edit: Edit) -> dict[str, str]:
    return {"from": edit.before, "to": edit.after}


FORMATS: dict[str, Callable[[Review], str]] = {"text": as_text, "markdown": as_markdown, "json": as_json}

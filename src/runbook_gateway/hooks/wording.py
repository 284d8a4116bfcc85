"""What the operator is told about a shell command."""

from runbook_gateway.catalog.state import Entry
from runbook_gateway.documents.commands.alignment import describe
from runbook_gateway.documents.masking import safe_text
from runbook_gateway.hooks.events import Concern, Verdict
from runbook_gateway.hooks.judging import Judgement
from runbook_gateway.hooks.opening import Runbooks
from runbook_gateway.ids import Citation
from runbook_gateway.text import counted, printable, shorten
from runbook_gateway.tools.provenance import freshness_of, standing_warnings
from runbook_gateway.tools.view import CallerView

# With these limits, a message fits every client.
_PARTS_SHOWN = 3
_LINE_CHARS = 500
_HEADLINES = {
    "same": "Not a runbook's step. It is only mentioned in a runbook's text",
    "adapted": "A runbook's command, with other values",
    "changed": "Not a runbook's command",
    "absent": "In no runbook",
}


def verdict_from(judgements: list[Judgement], runbooks: Runbooks) -> Verdict:
    distinct = {judgement.check.proposed: judgement for judgement in judgements}.values()
    worst_first = sorted(distinct, key=lambda judgement: (judgement.is_verified, not judgement.check.destructive))
    shown = worst_first[:_PARTS_SHOWN]
    view = runbooks.view_for_citing(judgement.entry for judgement in shown if judgement.entry)
    lines = [line for judgement in shown for line in _lines_about(judgement, view)]
    if len(worst_first) > len(shown):
        lines.append(f"Not shown: {counted(len(worst_first) - len(shown), 'more part')} of this command.")
    lines += [f"Warning: {warning}" for warning in view.partial_warnings()]
    message = "\n".join(shorten(printable(safe_text(line)), _LINE_CHARS) for line in lines)
    return Verdict(_concern_about(worst_first[0]), message)


def _concern_about(judgement: Judgement) -> Concern:
    if not judgement.is_verified:
        return Concern.UNVERIFIED
    return Concern.DESTRUCTIVE if judgement.check.destructive else Concern.NONE


def _lines_about(judgement: Judgement, view: CallerView) -> list[str]:
    check, entry = judgement
    headline = _HEADLINES[check.match]
    if judgement.is_verified:
        headline = "A runbook's command"
    elif view.catalog.outages:
        headline = "Not in the runbooks that could be read"
    lines = [f"{headline}: {check.proposed}"]
    if check.written and entry:
        if check.match != "same":
            lines.append(f"  nearest: {check.written.command.shown}")
        if check.differences:
            lines.append(f"  differences: {describe(check.differences)}")
        if check.values:
            lines.append("  values: " + ", ".join(f"{name} = {value}" for name, value in check.values.items()))
        lines.append(f"  from: {Citation(entry.id, entry.document.digest, check.written.section)}")
        lines += [f"  Warning: {warning}" for warning in _warnings_about(entry, view)]
    if check.destructive:
        lines.append("  It is destructive.")
    return lines


def _warnings_about(entry: Entry, view: CallerView) -> list[str]:
    # The view may have been loaded again since, with the history.
    entry = view.catalog.get(entry.id) or entry
    return standing_warnings(view, entry, entry.document, freshness_of(view, entry, entry.document))

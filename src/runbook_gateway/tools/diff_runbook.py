"""`diff_runbook`: what changed between two revisions."""

from itertools import islice
from typing import Annotated, Any, Literal

from typing_extensions import TypedDict

from runbook_gateway.catalog.includes import expanded
from runbook_gateway.catalog.state import Entry
from runbook_gateway.documents.masking import safe_text
from runbook_gateway.ids import written_id
from runbook_gateway.text import shorten
from runbook_gateway.tools.arguments import REVISION_HELP, Arguments, Runbook, Service, text_field
from runbook_gateway.tools.including import includes_of
from runbook_gateway.tools.results import Named
from runbook_gateway.tools.revisions import choose, served
from runbook_gateway.tools.tool import Cost, Tool, costing
from runbook_gateway.tools.view import MASKED, CallerView

DIFF_CHARS = 12_000
_CHANGES_SHOWN = 50
_VALUE_CHARS = 500


class DiffArguments(Arguments):
    service: Service
    runbook: Runbook = None
    from_revision: Annotated[str, text_field(REVISION_HELP)]
    to_revision: Annotated[str | None, text_field("By default, the current revision.")] = None


class SectionChanged(TypedDict):
    anchor: str
    change: Literal["added", "removed", "modified", "moved"]


class DiffResult(Named):
    from_citation: str
    to_citation: str
    warnings: list[str]
    metadata: dict[str, dict[str, Any]]
    sections: list[SectionChanged]
    commands: dict[str, list[str]]
    diff: str


def diff_runbook(view: CallerView, arguments: DiffArguments) -> DiffResult:
    from runbook_gateway.documents.comparing.comparison import compare  # kept off the path to a first read
    from runbook_gateway.documents.comparing.differences import unified

    entry = served(view, arguments.service, arguments.runbook)
    before = choose(view, entry, arguments.from_revision)
    after = choose(view, entry, arguments.to_revision or entry.document.digest)
    assert before.revision and after.revision
    from_citation = safe_text(str(before.revision.citation))
    to_citation = safe_text(str(after.revision.citation))
    old = before.document
    new = after.document
    comparison = compare(expanded(old, includes_of(*before, old)), expanded(new, includes_of(*after, new)))

    warnings = [MASKED] if old.is_masked or new.is_masked else []
    hunks = list(unified(old.body, new.body, old.first_line, new.first_line))
    diff = "\n".join([f"--- {from_citation}", f"+++ {to_citation}", *hunks, ""]) if hunks else ""
    if len(diff) > DIFF_CHARS:
        diff = diff[: diff.rfind("\n", 0, DIFF_CHARS) + 1]
        warnings.append("The unified diff is cut short. Read the changed sections at each revision.")
    commands = {}
    for kind, found in comparison.commands.items():
        commands[kind] = [shorten(command, _VALUE_CHARS) for command in found[:_CHANGES_SHOWN]]
    if commands != comparison.commands or len(comparison.sections) > _CHANGES_SHOWN:
        warnings.append(f"Only {_CHANGES_SHOWN} sections and commands of each kind are listed, long ones cut short.")
    sections = comparison.sections[:_CHANGES_SHOWN]
    return {
        "service": entry.id.service,
        "runbook": entry.id.runbook,
        "from_citation": from_citation,
        "to_citation": to_citation,
        "warnings": warnings,
        "metadata": _visible_metadata(view, entry, comparison.metadata),
        "sections": [{"anchor": section.anchor, "change": section.change} for section in sections],
        "commands": commands,
        "diff": diff,
    }


def _visible_metadata(view: CallerView, entry: Entry, changes: dict[str, dict[str, Any]]) -> dict[str, dict[str, Any]]:
    """Without the aliases and replacements that name a hidden service."""

    def is_visible(written: str) -> bool:
        return view.catalog.can_see(written_id(written, entry.source.settings.prefix).service)

    def shown(key: str, value: Any) -> Any:
        if key == "aliases" and value:
            return list(filter(is_visible, value)) or None
        if key == "replaced_by" and value:
            return value if is_visible(value) else None
        return shorten(str(value), _VALUE_CHARS) if len(str(value)) > _VALUE_CHARS else value

    visible = {}
    for key, change in changes.items():
        before = shown(key, change["from"])
        after = shown(key, change["to"])
        is_only_about_hidden = key in ("aliases", "replaced_by") and before == after
        if not is_only_about_hidden:
            visible[key] = {"from": before, "to": after}
    return dict(islice(visible.items(), _CHANGES_SHOWN))


TOOL = Tool(
    name="diff_runbook",
    title="Compare two revisions",
    description=(
        "Show what changed between two revisions of a runbook: metadata, sections, commands and a unified diff."
    ),
    arguments=DiffArguments,
    result=DiffResult,
    run=diff_runbook,
    cost=costing(Cost.GIT),
    citation=lambda result: result["to_citation"],
)

"""Checking that a proposed step is a runbook's own."""

from typing import Any, NamedTuple

from runbook_gateway.catalog.includes import flattened
from runbook_gateway.documents.commands.proposals import as_it_will_run
from runbook_gateway.documents.masking import MASK, safe_text
from runbook_gateway.documents.quotes import contains_quote
from runbook_gateway.errors import Refusal
from runbook_gateway.ids import Citation
from runbook_gateway.tools.files import open_file
from runbook_gateway.tools.including import includes_of
from runbook_gateway.tools.table import run_tool
from runbook_gateway.tools.view import CallerView


class VerifiedStep(NamedTuple):
    """Named as the fields of the event that records it."""

    citation: str
    step: str
    citation_status: str
    # For a step from an included or linked file. To see it, a caller must read one service of each list.
    file_services: list[list[str]]
    # For an adapted command, each word as `written` and as `proposed`.
    differences: list[dict[str, str]]


def verify_step(view: CallerView, citation: str, step: str) -> VerifiedStep:
    """A step is a quote, or commands with their placeholders or examples filled in. Raises Refusal."""
    checked = run_tool(view, "verify_citation", citation=citation, quote=step)
    if checked["status"] == "withdrawn":
        raise Refusal("runbook_retired", checked["message"])
    as_written = [step]
    differences = []
    if not checked["quote_found"]:
        commands = _checked_commands(view, citation, step)
        as_written = [command["written"] for command in commands]
        step = as_it_will_run(step)
        differences = [_masked(difference, step) for command in commands for difference in command["differences"]]

    cited = Citation.parse(checked["citation"])
    current = Citation.parse(checked["current_citation"])
    if not view.catalog.can_see(cited.id.service):
        # An alias from a hidden service would hide the incident from its own author.
        cited = cited._replace(id=current.id)
    own_text = "" if cited.file else run_tool(view, "verify_citation", citation=citation)["text"]
    is_the_pages_own = all(contains_quote(own_text, written) for written in as_written)
    file_services = [] if is_the_pages_own else _file_services(view, current)
    return VerifiedStep(str(cited), safe_text(step), checked["status"], file_services, differences)


def _checked_commands(view: CallerView, citation: str, step: str) -> list[dict[str, Any]]:
    checked = run_tool(view, "verify_citation", citation=citation, command=step)
    worst = checked["command"]
    if worst["match"] in ("changed", "absent"):
        message = (
            "That step is not in the cited text. Read the runbook, and quote the step exactly, or give one of its "
            "commands with only the values filled in."
        )
        raise Refusal("step_not_in_runbook", message, [worst["written"]] if worst["written"] else [])
    if checked["skipped"] or checked.get("in_order") is False:
        message = (
            "Those commands are not one run of the runbook's. Keep its order and skip none, or propose each alone."
        )
        raise Refusal("step_not_in_runbook", message, checked["skipped"])
    commands: list[dict[str, Any]] = checked["commands"]
    return commands if len(commands) > 1 else [worst]


def _masked(difference: dict[str, str], step: str) -> dict[str, str]:
    """A password may be known for one only by the words around it, so it is the step's masking that counts."""
    is_intact = safe_text(step).count(difference["proposed"]) >= step.count(difference["proposed"]) > 0
    return {"written": difference["written"], "proposed": difference["proposed"] if is_intact else MASK}


def _file_services(view: CallerView, citation: Citation) -> list[list[str]]:
    """Those of the cited file, or else of all that the page includes."""
    entry = view.catalog.find(citation.id.service, citation.id.runbook)
    owners = view.catalog.file_owners
    conditions = []
    for include in flattened(includes_of(view, entry, None, entry.document)):
        if citation.file in (None, include.path):
            conditions += owners.of_include(entry.source, include)
    if citation.file:
        file = open_file(view, entry, citation.file)
        conditions += owners.of(entry.source, file.path, file.real)
    return [sorted(services) for services in dict.fromkeys(conditions)]

"""Checking that a proposed step is a runbook's own."""

from typing import Any, NamedTuple

from runbook_gateway.catalog.includes import flattened
from runbook_gateway.documents.commands.checking import check_command
from runbook_gateway.documents.masking import safe_text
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


def verify_step(view: CallerView, citation: str, step: str) -> VerifiedStep:
    """A step is a quote, or a command with its placeholders filled in. Raises Refusal."""
    checked = run_tool(view, "verify_citation", citation=citation, quote=step, command=step)
    if checked["status"] == "withdrawn":
        raise Refusal("runbook_retired", checked["message"])
    if checked["quote_found"]:
        as_written = step
    elif checked["command_found"]:
        as_written = checked["command"]["written"]
        step = check_command(step, commands=[]).proposed
    else:
        raise _not_in_runbook(checked)

    cited = Citation.parse(checked["citation"])
    current = Citation.parse(checked["current_citation"])
    if not view.catalog.can_see(cited.id.service):
        # An alias from a hidden service would hide the incident from its own author.
        cited = cited._replace(id=current.id)
    is_the_pages_own = cited.file is None and contains_quote(checked["text"], as_written)
    file_services = [] if is_the_pages_own else _file_services(view, current)
    return VerifiedStep(str(cited), safe_text(step), checked["status"], file_services)


def _not_in_runbook(checked: dict[str, Any]) -> Refusal:
    message = (
        "That step is not in the cited text. Read the runbook, and quote the step exactly, or give one of its "
        "commands with only the placeholders filled in."
    )
    nearest = checked["command"]["written"]
    return Refusal("step_not_in_runbook", message, [nearest] if nearest else [])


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

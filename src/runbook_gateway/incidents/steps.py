"""Checking that a proposed step is a runbook's own."""

from typing import NamedTuple

from runbook_gateway.documents.masking import safe_text
from runbook_gateway.errors import Refusal
from runbook_gateway.ids import Citation
from runbook_gateway.tools.table import run_tool
from runbook_gateway.tools.view import CallerView


class VerifiedStep(NamedTuple):
    """Named as the fields of the event that records it."""

    citation: str
    step: str
    citation_status: str


def verify_step(view: CallerView, citation: str, step: str) -> VerifiedStep:
    """Raises Refusal."""
    checked = run_tool(view, "verify_citation", citation=citation, quote=step)
    if checked["status"] == "withdrawn":
        raise Refusal("runbook_retired", checked["message"])
    if not checked["quote_found"]:
        message = "That step is not in the cited text. Read the runbook, and quote the step exactly."
        raise Refusal("step_not_in_runbook", message)
    cited = Citation.parse(checked["citation"])
    if not view.catalog.can_see(cited.id.service):
        # An alias from a hidden service would hide the incident from its own author.
        cited = cited._replace(id=Citation.parse(checked["current_citation"]).id)
    return VerifiedStep(str(cited), safe_text(step), checked["status"])

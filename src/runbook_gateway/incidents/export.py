"""An incident, for people to read. In Markdown, all that a user wrote goes inside code, where it stays text."""

from datetime import datetime
from functools import cache, partial

from runbook_gateway.documents.commands.alignment import Difference, describe
from runbook_gateway.documents.masking import safe_text
from runbook_gateway.errors import Refusal
from runbook_gateway.incidents.lifecycle import Event, Incident
from runbook_gateway.text import markdown_block, markdown_code, printable
from runbook_gateway.tools.table import run_tool
from runbook_gateway.tools.view import CallerView

_HEADINGS = {
    "incident_created": "Opened",
    "remediation_proposed": "Step proposed",
    "remediation_confirmed": "Step confirmed",
    "incident_resolved": "Resolved",
}
_SINCE = {
    "current": "still current",
    "section_unchanged": "**the runbook has changed since**, but not this section; now {}",
    "superseded": "**changed since**: superseded by {}",
    "withdrawn": "**withdrawn since**",
}


def as_markdown(incident: Incident, view: CallerView) -> str:
    incident = incident.for_showing()
    # Many steps can cite one text.
    standing_of = cache(partial(_standing, view))
    blocks = [f"# Incident: {markdown_code(incident.opening['title'])}", _facts(incident), "## Timeline"]
    for event in incident.events:
        when = datetime.fromisoformat(event["at"]).strftime("%Y-%m-%d %H:%M:%S")
        blocks.append(f"### {when} UTC: {_HEADINGS[event['type']]} by {markdown_code(event['actor'])}")
        if "step" in event:
            origin = f"From {markdown_code(event['citation'])}: {standing_of(event['citation'])}."
            if event.get("differences"):
                origin += " " + adaptation(event)
            if event["remediation_id"] not in incident.confirmations:
                origin += " Nobody confirmed carrying it out."
            blocks += [markdown_block(event["step"]), origin]
        if "summary" in event:
            blocks.append(markdown_block(event["summary"]))
    return "\n\n".join(blocks) + "\n"


def _facts(incident: Incident) -> str:
    facts = {
        "ID": incident.id,
        "Service": incident.opening["service"],
        "Alert": incident.opening["alert"],
        "Status": incident.status,
    }
    return "\n".join(f"- {name}: {markdown_code(value)}" for name, value in facts.items() if value)


def _standing(view: CallerView, citation: str) -> str:
    """What has become of the cited text."""
    try:
        checked = run_tool(view, "verify_citation", citation=citation)
    except Refusal as refusal:
        return f"**may have changed since**: it cannot be checked ({markdown_code(refusal.code)})"
    return _SINCE[checked["status"]].format(markdown_code(checked["current_citation"] or ""))


def confirmation_question(proposal: Event) -> str:
    step = safe_text(proposal["step"])
    question = printable(f"Did you carry out this step?\n\n{step}\n\nFrom {proposal['citation']}")
    if proposal["citation_status"] == "superseded":
        question += ", which has been superseded"
    if proposal.get("differences"):
        question += "\n\n" + adaptation(proposal)
    return question


def adaptation(proposal: Event) -> str:
    differences = [
        Difference(safe_text(each["written"]), safe_text(each["proposed"])) for each in proposal["differences"]
    ]
    return f"It is adapted from the runbook's command, and {describe(differences)}."

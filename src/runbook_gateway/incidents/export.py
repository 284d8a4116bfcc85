"""An incident as a Markdown timeline. All that a user wrote goes inside code, where it stays text."""

from functools import cache

from runbook_gateway.errors import Refusal
from runbook_gateway.incidents.lifecycle import Incident
from runbook_gateway.text import markdown_block, markdown_code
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
    @cache
    def standing(citation: str) -> str:
        try:
            checked = run_tool(view, "verify_citation", citation=citation)
        except Refusal as refusal:
            return f"**may have changed since**: it cannot be checked ({markdown_code(refusal.code)})"
        return _SINCE[checked["status"]].format(markdown_code(checked["current_citation"] or ""))

    opening = incident.opening
    facts = {"ID": incident.id, "Service": opening["service"], "Alert": opening["alert"], "Status": incident.status}
    blocks = [
        f"# Incident: {markdown_code(opening['title'])}",
        "\n".join(f"- {name}: {markdown_code(value)}" for name, value in facts.items() if value),
        "## Timeline",
    ]
    confirmed = {event["remediation_id"] for event in incident.events if event["type"] == "remediation_confirmed"}
    for event in incident.events:
        when = event["at"][:19].replace("T", " ")
        blocks.append(f"### {when} UTC: {_HEADINGS[event['type']]} by {markdown_code(event['actor'])}")
        if "step" in event:
            remark = "" if event["remediation_id"] in confirmed else " Nobody confirmed carrying it out."
            blocks.append(markdown_block(event["step"]))
            blocks.append(f"From {markdown_code(event['citation'])}: {standing(event['citation'])}.{remark}")
        if "summary" in event:
            blocks.append(markdown_block(event["summary"]))
    return "\n\n".join(blocks) + "\n"

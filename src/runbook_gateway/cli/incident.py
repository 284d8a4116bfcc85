"""`incident list` and `incident export`."""

import click

from runbook_gateway.cli.opening import open_view
from runbook_gateway.cli.options import json_option, with_settings
from runbook_gateway.cli.output import say, say_json, table
from runbook_gateway.errors import SetupError
from runbook_gateway.incidents.export import as_markdown
from runbook_gateway.incidents.lifecycle import Incident
from runbook_gateway.incidents.record import IncidentRecorder
from runbook_gateway.incidents.stores import open_store
from runbook_gateway.settings import Settings


def _recorder(settings: Settings) -> IncidentRecorder:
    if not settings.incidents:
        raise SetupError("The incident record is off. Set `incidents.store` in the configuration.")
    return IncidentRecorder(open_store(settings.incidents.store), settings.incidents.retention)


@click.group("incident")
def incident_command() -> None:
    """Read the incident record."""


@incident_command.command("list")
@with_settings
@json_option
def list_incidents(settings: Settings, as_json: bool) -> None:
    """List the incidents, newest first."""
    rows = [_summary(incident.for_showing()) for incident in _recorder(settings).all()]
    rows.sort(key=lambda row: row["at"], reverse=True)
    if as_json:
        say_json({"incidents": rows})
    elif rows:
        table([list(row.values()) for row in rows])
    else:
        say("No incidents are recorded.")


def _summary(incident: Incident) -> dict[str, str]:
    return {
        "incident_id": incident.id,
        "status": incident.status,
        "at": incident.opening["at"],
        "service": incident.opening["service"],
        "title": incident.opening["title"],
    }


@incident_command.command("export")
@click.argument("incident_id", metavar="ID")
@with_settings
def export_incident(settings: Settings, incident_id: str) -> None:
    """Print an incident's timeline as Markdown."""
    recorder = _recorder(settings)
    view = open_view(settings)
    say(as_markdown(recorder.load(view, incident_id), view).rstrip())

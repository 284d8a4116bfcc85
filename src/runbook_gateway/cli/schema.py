"""`schema`."""

import click

from runbook_gateway.cli.output import say_json
from runbook_gateway.documents.header import FrontMatter
from runbook_gateway.settings import Settings


@click.command("schema")
@click.argument("which", type=click.Choice(["front-matter", "config"]), required=False)
def schema_command(which: str | None) -> None:
    """Print the JSON Schemas, or one of them."""
    schemas = {"front-matter": FrontMatter.model_json_schema(), "config": Settings.model_json_schema()}
    if which:
        say_json(schemas[which])
    else:
        say_json(schemas)

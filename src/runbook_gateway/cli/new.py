"""`new`."""

import json
import os
from datetime import date
from pathlib import Path

import click

from runbook_gateway.cli.options import with_settings
from runbook_gateway.cli.output import say
from runbook_gateway.errors import Refusal, SetupError
from runbook_gateway.ids import RunbookId, id_for, written_id
from runbook_gateway.loading.loader import Loader
from runbook_gateway.settings import Settings, SourceSettings

_TEMPLATE = """\
---
title: {title}
status: draft
owner: {owner}
alerts: []
last_reviewed: {today}
review_every: 180 days
---
# {heading}

## Impact

TODO: who is affected, and how urgent is it?

## Diagnosis

TODO: what to check, in order, with the exact commands.

## Mitigation

TODO: each step, how to tell that it worked, and how to undo it.

## Escalation

TODO: whom to call, and when.
"""


@click.command("new")
@click.argument("name", metavar="ID")
@with_settings
@click.option("--owner", default="", help="The team that owns it.")
def new_command(settings: Settings, name: str, owner: str) -> None:
    """Start a runbook, as a draft."""
    wanted = written_id(name)
    source = _source_for(wanted, settings)
    relative = str(wanted).removeprefix(source.prefix) + ".md"
    if not wanted.is_usable or not _would_be_served(relative, Path(source.path)):
        raise Refusal("invalid_arguments", "An ID is SERVICE or SERVICE/NAME, such as checkout or db/restore.")

    path = Path(source.path, relative)
    catalog = Loader(settings, with_history=False, for_review=True).load()
    namesake = catalog.get(id_for(relative, None, source.prefix))
    if namesake or os.path.lexists(path):
        place = namesake.path if namesake else path
        raise Refusal("invalid_arguments", f"{wanted} already exists, in {place}. Edit that.")

    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("x", encoding="utf-8", newline="\n") as file:
            file.write(_draft(wanted, owner))
    except OSError as error:
        raise SetupError(f"Cannot write {path}: {error.strerror}.") from None
    say(str(path))


def _source_for(wanted: RunbookId, settings: Settings) -> SourceSettings:
    for source in settings.sources:
        is_local_folder = not source.git and not os.path.isfile(source.path)
        if is_local_folder and source.may_supply(wanted.service):
            return source
    raise SetupError(f"No local folder may supply the service {wanted.service!r}. Give --runbooks DIR.")


def _would_be_served(relative: str, folder: Path) -> bool:
    for part in relative.split("/"):
        if not part or part.startswith(".") or "\\" in part:
            return False
    # At the top, a README describes the folder.
    if relative == "readme.md":
        return False
    return (folder / relative).resolve().is_relative_to(folder.resolve())


def _draft(runbook_id: RunbookId, owner: str) -> str:
    words = str(runbook_id).replace("/", ": ").replace("-", " ")
    heading = words[0].upper() + words[1:]
    return _TEMPLATE.format(title=_quoted(heading), owner=_quoted(owner), today=date.today(), heading=heading)


def _quoted(text: str) -> str:
    # A JSON string is YAML too.
    return json.dumps(text, ensure_ascii=False)

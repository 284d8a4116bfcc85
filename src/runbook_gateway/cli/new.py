"""`new`."""

import json
import os
from datetime import date
from pathlib import Path

import click

from runbook_gateway.cli.options import with_settings
from runbook_gateway.cli.output import say
from runbook_gateway.errors import Refusal, SetupError
from runbook_gateway.ids import id_for, written_id
from runbook_gateway.loading.loader import Loader
from runbook_gateway.settings import Settings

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
    source = next((s for s in settings.sources if not s.git and s.may_supply(wanted.service)), None)
    if source is None:
        raise SetupError(f"No local source may supply the service {wanted.service!r}. Give --runbooks DIR.")
    relative = str(wanted).removeprefix(source.prefix) + ".md"
    path = Path(source.path, relative)
    plain = all(part and part[0] != "." and "\\" not in part for part in relative.split("/"))
    if not (
        plain
        and wanted.is_usable
        and relative != "readme.md"
        and path.resolve().is_relative_to(Path(source.path).resolve())
    ):
        raise Refusal("invalid_arguments", "An ID is SERVICE or SERVICE/NAME, such as checkout or db/restore.")
    taken = Loader(settings, with_history=False, for_review=True).load().get(id_for(relative, None, source.prefix))
    if taken or os.path.lexists(path):
        raise Refusal("invalid_arguments", f"{wanted} already exists, in {taken.path if taken else path}. Edit that.")
    heading = str(wanted).replace("/", ": ").replace("-", " ")
    heading = heading[0].upper() + heading[1:]
    quoted = {key: json.dumps(text, ensure_ascii=False) for key, text in (("title", heading), ("owner", owner))}
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("x", encoding="utf-8", newline="\n") as file:
            file.write(_TEMPLATE.format(heading=heading, today=date.today(), **quoted))
    except OSError as error:
        raise SetupError(f"Cannot write {path}: {error.strerror}.") from None
    say(str(path))

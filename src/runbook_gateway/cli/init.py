"""`init`."""

import os
import shlex
from pathlib import Path

import click

from runbook_gateway.catalog.alerts.router import AlertRouter
from runbook_gateway.catalog.catalog import Catalog
from runbook_gateway.catalog.links.resolver import LinkResolver
from runbook_gateway.cli.output import say
from runbook_gateway.errors import SetupError
from runbook_gateway.ids import is_unsupported
from runbook_gateway.onboarding.choosing import Choice, choose_places
from runbook_gateway.onboarding.clients import CLIENTS
from runbook_gateway.onboarding.drafting import Draft, draft_settings
from runbook_gateway.onboarding.inventory import Inventory, take_inventory
from runbook_gateway.onboarding.places import Place
from runbook_gateway.onboarding.rule_files import FoundRules, find_rules
from runbook_gateway.onboarding.sites import find_sites
from runbook_gateway.onboarding.writing import as_yaml
from runbook_gateway.settings import DEFAULT_FILE
from runbook_gateway.sources.disk_tree import path_from
from runbook_gateway.text import counted, some

_NAMES_SHOWN = 5
_EXISTS = f"{DEFAULT_FILE} is already here, and was left as it is. Edit it, or delete it and run `init` again."


@click.command("init")
@click.option(
    "--runbooks",
    "given",
    multiple=True,
    metavar="PATH",
    type=click.Path(exists=True, path_type=Path),
    help="A folder or one page, instead of those that it finds. Give it once for each.",
)
def init_command(given: tuple[Path, ...]) -> None:
    """Look through this repository, and write runbook-gateway.yaml."""
    if os.path.lexists(DEFAULT_FILE):
        raise SetupError(_EXISTS)
    inventory = take_inventory(os.path.realpath("."))
    rules = find_rules(inventory)
    sites = find_sites(inventory)
    if given:
        choice = Choice()
        paths = list(dict.fromkeys(path_from(inventory.root, os.path.abspath(path)) for path in given))
    else:
        choice = choose_places(inventory, rules.rules, sites)
        paths = [place.path for place in choice.chosen]
    if not paths:
        raise SetupError(_what_was_seen(inventory, choice, rules))

    draft, catalog = draft_settings(inventory, paths, rules.places, sites)
    for state in catalog.sources:
        if not state.files:
            raise SetupError(f"No runbooks in {state.settings.path}: {state.outage}. Nothing was written.")
    _write(as_yaml(draft))
    say(f"Wrote {DEFAULT_FILE}.")
    for line in [*_findings(draft, catalog), *_left_out(inventory, choice, rules, catalog)]:
        say(f"  {line}")
    say("")
    say(f"Next, connect your assistant ({', '.join(CLIENTS)}):")
    say("  runbook-gateway connect claude-code")


def _write(text: str) -> None:
    try:
        with DEFAULT_FILE.open("x", encoding="utf-8", newline="\n") as file:
            file.write(text)
    except FileExistsError:
        raise SetupError(_EXISTS) from None
    except OSError as error:
        raise SetupError(f"Cannot write {DEFAULT_FILE}: {error.strerror}.") from None


def _findings(draft: Draft, catalog: Catalog) -> list[str]:
    places = some([source.path or "this folder" for source in draft.sources], _NAMES_SHOWN)
    lines = [f"{counted(len(catalog.served), 'runbook')}, in {places}"]
    if catalog.alert_rules:
        router = AlertRouter(catalog, LinkResolver(catalog))
        covered = sum(1 for rules in catalog.alert_rules.values() if router.covering(rules))
        files = some(draft.alert_rules, _NAMES_SHOWN)
        lines.append(f"{counted(len(catalog.alert_rules), 'alert')}, in {files}: {covered} with a runbook")
    else:
        lines.append("0 alerts: no rule file was found. An alert's name still finds a page or a heading of that name")
    if any(source.suggested_files for source in draft.sources):
        lines.append("Runbooks link to files outside their folder: see `files` in the configuration")
    return lines


def _left_out(inventory: Inventory, choice: Choice, rules: FoundRules, catalog: Catalog) -> list[str]:
    lines = []
    unserved = len(catalog.invalid) + len(catalog.unsupported)
    if unserved:
        lines.append(f"{counted(unserved, 'file')} cannot be served: `runbook-gateway check` says why")
    if choice.passed_over:
        lines.append(f"Other pages, not taken for runbooks: {_described(choice.passed_over)}")
    if rules.templates:
        lines.append(f"Alert rules that must be rendered before they can be read: {some(rules.templates, 2)}")
    if inventory.absent_submodules:
        lines.append(f"Submodules that are not checked out: {some(inventory.absent_submodules, _NAMES_SHOWN)}")
    return lines


def _what_was_seen(inventory: Inventory, choice: Choice, rules: FoundRules) -> str:
    if choice.passed_over:
        lines = ["Cannot tell which pages are the runbooks, so nothing was written."]
        lines.append(f"  Pages: {_described(choice.passed_over)}")
        advice = f"Choose, as in: runbook-gateway init --runbooks {shlex.quote(choice.passed_over[0].path)}"
    else:
        lines = [f"Found no runbooks among the {counted(len(inventory.files), 'file')} here, so nothing was written."]
        advice = "Runbooks are Markdown files. Start one with: runbook-gateway new SERVICE"
    seen = {
        "Documents in formats that are not read": list(filter(is_unsupported, inventory.files)),
        "Alert rules": rules.places,
        "Vendored folders, which were passed over": inventory.vendored,
        "Submodules that are not checked out": inventory.absent_submodules,
    }
    for title, paths in seen.items():
        if paths:
            lines.append(f"  {title}: {some(paths, _NAMES_SHOWN)}")
    return "\n".join([*lines, advice])


def _described(places: list[Place]) -> str:
    return some([f"{place.path} ({counted(place.pages, 'page')})" for place in places], _NAMES_SHOWN)

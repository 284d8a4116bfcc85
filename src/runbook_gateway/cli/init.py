"""`init`."""

import os
from pathlib import Path

import click

from runbook_gateway.catalog.alerts.router import AlertRouter
from runbook_gateway.catalog.catalog import Catalog
from runbook_gateway.catalog.links.resolver import LinkResolver
from runbook_gateway.cli.output import say
from runbook_gateway.errors import SetupError
from runbook_gateway.ids import is_markdown
from runbook_gateway.onboarding.choosing import choose_places
from runbook_gateway.onboarding.drafting import Draft, draft_settings
from runbook_gateway.onboarding.folders import outside
from runbook_gateway.onboarding.inventory import Inventory, take_inventory
from runbook_gateway.onboarding.rule_files import FoundRules, find_rules
from runbook_gateway.onboarding.sites import sites_in
from runbook_gateway.onboarding.survey import Survey
from runbook_gateway.onboarding.writing import as_yaml
from runbook_gateway.paths import lies_in
from runbook_gateway.settings import DEFAULT_FILE
from runbook_gateway.sources.disk_tree import path_from
from runbook_gateway.text import counted, some

_NAMES_SHOWN = 5
_CANDIDATES_SHOWN = 15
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
    sites = sites_in(inventory)
    survey = Survey(inventory, sites)
    if given:
        places = list(dict.fromkeys(path_from(inventory.root, os.path.abspath(path)) for path in given))
    else:
        places = choose_places(survey, rules.rules, os.path.basename(inventory.root))
    if not places:
        raise SetupError(_what_was_seen(inventory, survey, rules))

    draft, catalog = draft_settings(inventory, places, rules.places, sites, survey)
    for state in catalog.sources:
        if not state.files:
            raise SetupError(f"No runbooks in {state.settings.path}: {state.outage}. Nothing was written.")
    _write(as_yaml(draft))
    say(f"Wrote {DEFAULT_FILE}.")
    for line in [*_findings(draft, catalog), *_left_out(inventory, survey, places, rules, catalog)]:
        say(f"  {line}")
    say("")
    say("Next, connect your assistant, as in:")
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


def _left_out(
    inventory: Inventory, survey: Survey, places: list[str], rules: FoundRules, catalog: Catalog
) -> list[str]:
    lines = []
    if catalog.invalid:
        lines.append(f"{counted(len(catalog.invalid), 'file')} cannot be served: `runbook-gateway check` says why")
    others = _described(survey, outside(places, survey.candidates()))
    if others:
        lines.append(f"Other pages, not taken for runbooks: {some(others, _NAMES_SHOWN)}")
    if rules.templates:
        lines.append(f"Alert rules that must be rendered before they can be read: {some(rules.templates, 2)}")
    return lines + _never_served(inventory, survey, places)


def _what_was_seen(inventory: Inventory, survey: Survey, rules: FoundRules) -> str:
    candidates = _described(survey, survey.candidates())
    if candidates:
        lines = ["Cannot tell which pages are the runbooks, so nothing was written. The candidates:"]
        lines += [f"    {candidate}" for candidate in candidates[:_CANDIDATES_SHOWN]]
        if len(candidates) > _CANDIDATES_SHOWN:
            lines.append(f"    and {len(candidates) - _CANDIDATES_SHOWN} more")
        advice = "Name each folder or page that you want: runbook-gateway init --runbooks PATH"
    else:
        lines = [f"Found no Markdown manual among {counted(len(inventory.files), 'file')}, so nothing was written."]
        advice = "Runbooks are Markdown files. Start one with: runbook-gateway new SERVICE"
    notes = _never_served(inventory, survey, places=[])
    if rules.places:
        notes.append(f"Alert rules: {some(rules.places, _NAMES_SHOWN)}")
    if inventory.vendored:
        notes.append(f"Vendored folders, which were passed over: {some(inventory.vendored, _NAMES_SHOWN)}")
    return "\n".join([*lines, *(f"  {note}" for note in notes), advice])


def _never_served(inventory: Inventory, survey: Survey, places: list[str]) -> list[str]:
    lines = []
    unsupported = [page for page in survey.pages if not is_markdown(page)]
    if unsupported:
        formats = ", ".join(sorted({os.path.splitext(path)[1].lower() for path in unsupported}))
        where = some(_described(survey, unsupported), _NAMES_SHOWN)
        lines.append(f"{counted(len(unsupported), 'page')} in formats that are not served ({formats}): {where}")
    titles = {"Old copies": survey.old_copies, "A site's versions, translations or templates": survey.site_extras}
    for title, folders in titles.items():
        # The user may have asked for one of them by name.
        not_taken = [folder for folder in folders if not any(lies_in(folder, place) for place in places)]
        if not_taken:
            lines.append(f"{title}, left out: {some(not_taken, _NAMES_SHOWN)}")
    if inventory.absent_submodules:
        lines.append(f"Submodules that are not checked out: {some(inventory.absent_submodules, _NAMES_SHOWN)}")
    return lines


def _described(survey: Survey, pages: list[str]) -> list[str]:
    return [f"{count.place or '.'} ({counted(count.pages, 'page')})" for count in survey.counted_by_place(pages)]

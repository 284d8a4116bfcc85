"""`check` and `diff`."""

import click

from runbook_gateway.cli.options import alerts_option, with_alert_rules, with_settings
from runbook_gateway.errors import SetupError
from runbook_gateway.loading.loader import Loader
from runbook_gateway.review import check_output
from runbook_gateway.review.change import load_change
from runbook_gateway.review.check import check, check_change
from runbook_gateway.settings import Settings


def _loader(settings: Settings) -> Loader:
    if all(source.git for source in settings.sources):
        raise SetupError("Every source is remote. Run this in the runbooks' own repository, with --runbooks DIR.")
    return Loader(settings, with_history=False, for_review=True)


@click.command("check")
@with_settings
@click.option("--base", metavar="REF", help="Report only what has gone wrong since the merge base with REF.")
@alerts_option
@click.option("--format", "form", type=click.Choice(list(check_output.FORMATS)), default="text")
def check_command(settings: Settings, base: str | None, alerts: tuple[str, ...], form: str) -> None:
    """Find what is wrong with the runbooks."""
    settings = with_alert_rules(settings, alerts)
    loader = _loader(settings)
    catalog = loader.first_load()
    if base is None:
        report = check(catalog, settings)
    else:
        report = check_change(load_change(loader, catalog, base), settings)
    click.echo(check_output.FORMATS[form](report))
    if report.errors:
        raise click.exceptions.Exit(1)


@click.command("diff")
@with_settings
@click.option("--base", metavar="REF", required=True, help="Compare from the merge base with REF.")
@click.option("--head", metavar="REF", help="Compare up to REF instead of the working tree.")
@alerts_option
@click.option("--format", "form", type=click.Choice(["text", "markdown", "json"]), default="text")
def diff_command(settings: Settings, base: str, head: str | None, alerts: tuple[str, ...], form: str) -> None:
    """Show a reviewer what a change means for whoever is on call."""
    from runbook_gateway.review import diff, diff_output  # `check` need not pay for these

    loader = _loader(with_alert_rules(settings, alerts))
    change = load_change(loader, loader.load(), base, head)
    click.echo(diff_output.FORMATS[form](diff.review(change)))

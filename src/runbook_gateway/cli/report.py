"""`report`."""

import os
import re
from contextlib import suppress
from datetime import UTC, date, datetime, time, timedelta

import click

from runbook_gateway.cli.opening import open_view
from runbook_gateway.cli.options import alerts_option, with_alert_rules, with_settings
from runbook_gateway.cli.output import say_json, warn
from runbook_gateway.dates import Period, parse_date
from runbook_gateway.report.building import build_report
from runbook_gateway.report.log_lines import STDIN
from runbook_gateway.report.markdown import as_markdown
from runbook_gateway.settings import SearchSettings, Settings

_HOURS = re.compile(r"(\d{1,5}) ?(?:h|hours?)")


@click.command("report")
@with_settings
@click.option(
    "--usage",
    "logs",
    multiple=True,
    metavar="FILE",
    type=click.Path(exists=True, dir_okay=False, allow_dash=True),
    help="A usage log, or - for stdin, instead of `usage_log`. Give it once for each.",
)
@click.option("--owner", help="Leave out what belongs to other owners.")
@click.option("--since", metavar="WHEN", help="Count only lookups since a date, or in a period such as 7d.")
@click.option("--top", type=click.IntRange(min=1), default=10, show_default=True, help="Rows in each table.")
@alerts_option
@click.option("--format", "form", type=click.Choice(["text", "markdown", "json"]), default="text")
def report_command(
    settings: Settings,
    logs: tuple[str, ...],
    owner: str | None,
    since: str | None,
    top: int,
    alerts: tuple[str, ...],
    form: str,
) -> None:
    """Show owners which runbooks to write, and which to review."""
    start = _start_of(since) if since else None
    # Missed searches are tried again, which is not worth loading a model for.
    settings = settings.model_copy(update={"search": SearchSettings(semantic=False)})
    view = open_view(with_alert_rules(settings, alerts))
    report = build_report(view, _each_once(logs) or _configured_log(settings), start, owner or None)
    if form == "json":
        say_json(report)
    elif form == "markdown":
        click.echo(as_markdown(report, top))
    else:
        from runbook_gateway.report.terminal import print_report  # only a terminal needs Rich

        print_report(report, top)
        warn(report["warnings"])


def _each_once(logs: tuple[str, ...]) -> list[str]:
    by_place = {log if log == STDIN else os.path.realpath(log): log for log in logs}
    return list(by_place.values())


def _configured_log(settings: Settings) -> list[str]:
    if settings.usage_log and settings.usage_log != "stderr" and os.path.isfile(settings.usage_log):
        return [settings.usage_log]
    return []


def _start_of(since: str) -> datetime:
    now = datetime.now(UTC)
    hours = _HOURS.fullmatch(since)
    if hours:
        return now - timedelta(hours=int(hours[1]))
    with suppress(ValueError):
        return datetime.combine(_days_before(now.date(), Period.parse(since)), now.timetz())
    with suppress(ValueError):
        moment = datetime.fromisoformat(since)
        return moment.replace(tzinfo=moment.tzinfo or UTC)
    try:
        return datetime.combine(parse_date(since), time.min, UTC)
    except ValueError as error:
        raise click.BadParameter(f"{error} A period such as 7d does too.", param_hint="--since") from None


def _days_before(today: date, period: Period) -> date:
    start = Period(-period.days, -period.months).after(today)
    # That is how `after` says that it has left the calendar.
    return date.min if start == date.max else start

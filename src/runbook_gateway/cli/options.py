"""Options that several commands share."""

import glob
import os
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from runbook_gateway.cli.output import WANTS_JSON
from runbook_gateway.errors import SetupError

if TYPE_CHECKING:
    from runbook_gateway.settings import Settings

Command = Callable[..., None]


def place_options(command: Command) -> Command:
    # An unreadable file is reported when it is read. A usage error here would make a hook block every prompt.
    path = click.Path(path_type=Path, readable=False)
    config_option = click.option("--config", type=path, metavar="FILE", help="Instead of ./runbook-gateway.yaml.")
    runbooks_option = click.option("--runbooks", type=path, metavar="DIR", help="Instead of the configured sources.")
    return runbooks_option(config_option(command))


def with_settings(command: Command) -> Command:
    """Adds --runbooks and --config, and passes the settings as the first argument."""

    @wraps(command)
    def run(runbooks: Path | None, config: Path | None, **arguments: Any) -> None:
        from runbook_gateway.settings import load_settings  # slow to import, and `hook` can often do without

        command(load_settings(config, runbooks), **arguments)

    return place_options(run)


def _remember_json(context: click.Context, _: click.Parameter, value: bool) -> bool:
    context.meta[WANTS_JSON] = value
    return value


json_option = click.option("--json", "as_json", is_flag=True, callback=_remember_json, help="Print the result as JSON.")
alerts_option = click.option("--alerts", multiple=True, metavar="PATH", help="Alert rules, instead of `alert_rules`.")


def with_alert_rules(settings: "Settings", paths: tuple[str, ...]) -> "Settings":
    if not paths:
        return settings
    for path in paths:
        if not os.path.exists(path) and not glob.glob(path, recursive=True):
            raise SetupError(f"--alerts {path} does not exist. Give a rule file, a folder or a glob.")
    absolute_paths = tuple(os.path.abspath(path) for path in paths)
    return settings.model_copy(update={"alert_rules": absolute_paths})

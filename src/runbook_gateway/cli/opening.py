"""Loading the runbooks for one command."""

import re

from runbook_gateway.catalog.catalog import Catalog
from runbook_gateway.runtime.runtime import Runtime
from runbook_gateway.settings import Settings
from runbook_gateway.tools.view import CallerView

# A command has no background to fetch in, so it waits this long and then uses what it has.
_FETCH_SECONDS = 3


def open_view(settings: Settings, about: str | None = None, with_history: bool = True) -> CallerView:
    """Fetches remote sources first, unless `about` is an ID in a local folder."""
    runtime = Runtime(settings, with_history)
    if not _is_local(runtime.snapshot.catalog, about):
        runtime.fetch(_FETCH_SECONDS)
    return runtime.snapshot.view()


def _is_local(catalog: Catalog, id_or_citation: str | None) -> bool:
    service = re.split("[/@#?]", id_or_citation or "")[0]
    return any(not entry.source.is_remote for entry in catalog.services.get(service, {}).values())

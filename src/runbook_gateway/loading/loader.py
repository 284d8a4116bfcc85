"""From settings to a catalog."""

import os

from runbook_gateway.catalog.catalog import Catalog, compile_catalog
from runbook_gateway.errors import SetupError
from runbook_gateway.loading.alert_rule_files import AlertRuleReader, fixed_part
from runbook_gateway.loading.reader import SourceReader
from runbook_gateway.settings import Settings


class Loader:
    def __init__(self, settings: Settings, with_history: bool = True) -> None:
        self.readers = [SourceReader(source, with_history) for source in settings.sources]
        self.alert_rule_reader = AlertRuleReader(settings.alert_rules)
        self._last: Catalog | None = None

    def load(self) -> Catalog:
        """The same object as last time, if nothing has changed. A source that fails becomes an outage."""
        sources = tuple(reader.read() for reader in self.readers)
        alert_rule_files = self.alert_rule_reader.read()
        if self._last is None or (self._last.sources, self._last.alert_rule_files) != (sources, alert_rule_files):
            self._last = compile_catalog(sources, alert_rule_files)
        return self._last

    def first_load(self) -> Catalog:
        """As `load`, but a folder with nothing in it is a mistake in the set-up. Raises SetupError."""
        catalog = self.load()
        for source in catalog.outages:
            if not source.files and not source.settings.git:
                raise SetupError(
                    f"No runbooks in {source.settings.path}: {source.outage}. Point --runbooks, or `sources` in "
                    "the configuration, at a folder of Markdown files, or start one with `runbook-gateway new`."
                )
        for pattern in self.alert_rule_reader.patterns:
            if not os.path.exists(fixed_part(pattern)):
                raise SetupError(f"No alert rules at {pattern}. Correct `alert_rules` in the configuration.")
        return catalog

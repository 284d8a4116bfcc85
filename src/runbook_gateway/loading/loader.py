"""From settings to a catalog."""

import os

from runbook_gateway.catalog.catalog import Catalog
from runbook_gateway.catalog.compiling import Compiler
from runbook_gateway.errors import SetupError
from runbook_gateway.loading.alert_rule_files import AlertRuleReader, fixed_part
from runbook_gateway.loading.folder_source import FolderSource
from runbook_gateway.loading.mirror_source import MirrorSource
from runbook_gateway.loading.source import Source
from runbook_gateway.loading.working_trees import WorkingTrees
from runbook_gateway.settings import Settings, SourceSettings


class Loader:
    def __init__(self, settings: Settings, with_history: bool = True, for_review: bool = False) -> None:
        """`for_review` is for commands that fetch nothing, and must still see every local file."""
        self._working_trees = WorkingTrees([source for source in settings.sources if not source.git], with_history)
        self.sources = [self._source_for(source, with_history) for source in settings.sources]
        self.alert_rule_reader = AlertRuleReader(settings.alert_rules)
        self.compiler = Compiler(settings.access, waits_for_earlier_sources=not for_review)
        self._last: Catalog | None = None

    def _source_for(self, settings: SourceSettings, with_history: bool) -> Source:
        if settings.git:
            return MirrorSource(settings, settings.git, with_history)
        return FolderSource(settings, self._working_trees)

    @property
    def watched_paths(self) -> list[str]:
        paths = [path for source in self.sources for path in source.watched_paths]
        return paths + self.alert_rule_reader.watched_paths

    def load(self) -> Catalog:
        """The same object as last time, if nothing has changed. A source that fails becomes an outage."""
        self._working_trees.next_round()
        states = tuple(source.read() for source in self.sources)
        alert_rule_files = self.alert_rule_reader.read()
        last = self._last
        if last is None or last.sources != states or last.alert_rule_files != alert_rule_files:
            last = self._last = self.compiler.compile(states, alert_rule_files)
        return last

    def first_load(self) -> Catalog:
        """As `load`, but a folder with nothing in it is a mistake in the set-up. Raises SetupError."""
        catalog = self.load()
        for source in catalog.outages:
            if not source.files and not source.is_remote:
                raise SetupError(
                    f"No runbooks in {source.settings.path}: {source.outage}. Point --runbooks, or `sources` in "
                    "the configuration, at a folder of Markdown files, or start one with `runbook-gateway new`."
                )
        for pattern in self.alert_rule_reader.patterns:
            if not os.path.exists(fixed_part(pattern)):
                raise SetupError(f"No alert rules at {pattern}. Correct `alert_rules` in the configuration.")
        return catalog

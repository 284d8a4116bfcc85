"""The globs in a catalog's `alerts` keys."""

import fnmatch
import re
from collections.abc import Iterable
from functools import cached_property

from runbook_gateway.catalog.alerts.names import Naming
from runbook_gateway.catalog.catalog import Catalog
from runbook_gateway.documents.alerts.globs import fixed_chars, glob_covers, is_glob
from runbook_gateway.documents.alerts.names import words_apart
from runbook_gateway.ids import fold


def covers_a_rule(glob: str, catalog: Catalog) -> bool:
    return any(glob_covers(glob, rules[0].name) for rules in catalog.alert_rules.values())


class AlertGlobs:
    def __init__(self, listed: Iterable[Naming]) -> None:
        self._globs = [naming for naming in listed if is_glob(naming.spelling)]

    def __bool__(self) -> bool:
        return bool(self._globs)

    def covering(self, alert: str) -> list[Naming]:
        """Returns the most exact of the globs that cover the alert: `ReplicaLag*` wins over `Replica*`."""
        if not alert or not self._globs:
            return []
        if not (self._any.match(fold(alert)) or self._any.match(words_apart(alert))):
            return []
        found = [naming for naming in self._globs if glob_covers(naming.spelling, alert)]
        most = max((fixed_chars(naming.spelling) for naming in found), default=0)
        return [naming for naming in found if fixed_chars(naming.spelling) == most]

    def singles_out(self, words: str) -> bool:
        """Whether a glob shows that these words are an alert's name, which `*` alone does not."""
        return any(fixed_chars(naming.spelling) for naming in self.covering(words))

    @cached_property
    def _any(self) -> re.Pattern[str]:
        """Rules out most words of a long text in one step."""
        globs = {spell(naming.spelling) for naming in self._globs for spell in (fold, words_apart)}
        return re.compile("|".join(map(fnmatch.translate, sorted(globs))))

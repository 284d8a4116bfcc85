"""What today's runbooks make of a logged miss: whether it has an answer by now, and whose it is."""

from runbook_gateway.catalog.state import Entry
from runbook_gateway.documents.alerts.rules import AlertRule
from runbook_gateway.ids import RunbookId
from runbook_gateway.report.tally import Miss
from runbook_gateway.search.request import Request
from runbook_gateway.tools.list_runbooks import holds
from runbook_gateway.tools.view import CallerView

_OWNER_LABELS = ("owner", "team")
_HITS_COMPARED = 3


class MissJudge:
    def __init__(self, view: CallerView) -> None:
        self._view = view
        owners: set[str] = set()
        for entry in view.catalog.served:
            owners.update(entry.owners())
        self._known_owners = sorted(owners)

    def answer_to(self, miss: Miss) -> Entry | None:
        """The runbook that the same lookup finds today, and did not then."""
        if miss.kind == "alert":
            return self._answer_to_alert(miss.text)
        if miss.kind == "service":
            return self._answer_to_id(RunbookId.parse(miss.text))
        return self._answer_to_search(miss)

    def _answer_to_alert(self, name: str) -> Entry | None:
        router = self._view.alerts
        for match in router.route(name, router.rules(name, {}), {}):
            if match.entry.is_served:
                return match.entry
        return None

    def _answer_to_id(self, wanted: RunbookId) -> Entry | None:
        named = self._view.catalog.named(wanted)
        if named:
            return named if named.is_served else None
        if wanted.runbook is not None:
            return None
        return next(iter(self._served_in(wanted.service)), None)

    def _answer_to_search(self, miss: Miss) -> Entry | None:
        if not miss.text.strip():
            return None
        request = Request(miss.text, rephrasings=(), service=None, limit=_HITS_COMPARED)
        for hit in self._view.searcher.search(self._view.catalog, request).hits:
            # Anything less than a strong hit could hide a gap.
            if hit.match == "strong" and str(hit.entry.id) not in miss.offered:
                return hit.entry
        return None

    def owners_of(self, miss: Miss) -> tuple[str, ...]:
        """Empty where it could be anyone's, as a search always could."""
        if miss.kind == "alert":
            return self.owners_of_rules(self._view.alerts.rules(miss.text, {}))
        if miss.kind == "search":
            return ()
        owners: list[str] = []
        for entry in self._served_in(RunbookId.parse(miss.text).service):
            owners += entry.owners()
        return tuple(dict.fromkeys(owners))

    def owners_of_rules(self, rules: list[AlertRule]) -> tuple[str, ...]:
        """A label counts only if it names an owner of runbooks, or the alert would be in no owner's report."""
        labels = []
        for rule in rules:
            labels += [rule.labels[key] for key in _OWNER_LABELS if key in rule.labels]
        if not labels:
            return ()
        return tuple(owner for owner in self._known_owners if holds(tuple(labels), owner))

    def _served_in(self, service: str) -> list[Entry]:
        members = self._view.catalog.services.get(service, {})
        return [entry for entry in members.values() if entry.is_served]

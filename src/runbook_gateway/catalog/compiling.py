"""From the sources' files to a catalog: settling which file has which ID."""

from collections import defaultdict
from dataclasses import dataclass, replace
from functools import cache, partial

from runbook_gateway.catalog.catalog import Catalog
from runbook_gateway.catalog.includes import Candidate
from runbook_gateway.catalog.state import Entry, SourceFile, SourceState
from runbook_gateway.documents.alerts.rules import AlertRuleFile
from runbook_gateway.documents.document import Document
from runbook_gateway.documents.header import standard_key
from runbook_gateway.ids import IdKey, is_plain_markdown, nfc
from runbook_gateway.problems import UNSUPPORTED, Problem
from runbook_gateway.settings import AccessRule, SourceSettings
from runbook_gateway.text import name_matches


@dataclass(frozen=True)
class Compiler:
    access: tuple[AccessRule, ...] | None = None
    # False for `check` and `diff`, which fetch nothing and must still see every local file.
    waits_for_earlier_sources: bool = True

    def compile(self, sources: tuple[SourceState, ...], alert_rule_files: tuple[AlertRuleFile, ...]) -> Catalog:
        entries: list[Entry] = []
        rejected: list[Entry] = []
        taken: set[str] = set()
        for position, source in enumerate(sources):
            claims: dict[IdKey, list[Entry]] = defaultdict(list)
            for entry in self._candidates(source, sources[:position]):
                problem = _why_unclaimable(entry, taken)
                if problem:
                    rejected.append(_with_fault(entry, problem))
                else:
                    claims[entry.id.key].append(entry)
            first_own = len(entries)
            for rivals in claims.values():
                _settle(rivals, entries, rejected)
            taken.update(entry.id.service for entry in entries[first_own:] if not entry.is_unsupported)
        entries.sort(key=lambda entry: entry.place)

        @cache
        def at_reviewed_branches() -> Catalog | None:
            if not any(source.at_reviewed_branch for source in sources):
                return None
            reviewed = (source.at_reviewed_branch() if source.at_reviewed_branch else source for source in sources)
            return self.compile(tuple(reviewed), alert_rule_files)

        catalog = Catalog(sources, alert_rule_files, *_without_lodgers(entries, rejected), at_reviewed_branches)
        for entry in catalog.entries:
            if self.access is None and len(sources) == 1:
                entry.searched_includes = entry.file.includes
            elif entry.file.directives:
                entry.searched_includes = entry.includes_among(partial(self._is_open_to_readers, catalog, entry))
        return catalog

    def _is_open_to_readers(self, catalog: Catalog, entry: Entry, file: Candidate) -> bool:
        """Whether everyone who can read the entry can read the file."""
        for owners in catalog.file_owners.of_candidate(entry.source, file):
            if entry.id.service not in owners and not any(self._covers(owner, entry.id.service) for owner in owners):
                return False
        return True

    def _covers(self, service: str, other: str) -> bool:
        """Whether every group that can read `other` can read `service`."""
        readers = self._groups_reading(service)
        return "*" in readers or self._groups_reading(other) <= readers

    def _groups_reading(self, service: str) -> set[str]:
        if self.access is None:
            return {"*"}
        return {group for rule in self.access if name_matches(service, rule.services) for group in rule.groups}

    def _candidates(self, source: SourceState, earlier: tuple[SourceState, ...]) -> list[Entry]:
        """Without the files of services that an earlier source, which cannot be read just now, may hold."""
        unread = [other for other in earlier if other.outage and self.waits_for_earlier_sources]
        entries = []
        for file in source.files:
            is_reserved = any(other.reserves(file.id.service) for other in unread)
            if not is_reserved and not self._is_attachment(file):
                entries.append(Entry(file, source, self._fault_of(file.document, source.settings)))
        return entries

    def _is_attachment(self, file: SourceFile) -> bool:
        """A linked file is no page. But a link from a hidden page must not take it off anyone's list."""
        return any(self._covers(service, file.id.service) for service in file.used_by)

    def _fault_of(self, document: Document, settings: SourceSettings) -> Problem | None:
        if document.fault:
            return document.fault
        # Where `service` decides who may read a page, guessing at it could show the page to the wrong people.
        if self.access is not None and document.header.misspelt_service:
            return document.header.misspelt_service
        if settings.owner_key:
            return document.header.contested.get(standard_key(settings.owner_key))
        return None


def _with_fault(entry: Entry, problem: Problem) -> Entry:
    # Where a page is never read, nothing else about it is an error.
    return entry if entry.is_unsupported else replace(entry, fault=problem)


def _about_id(entry: Entry, kind: str, message: str) -> Problem:
    return Problem(kind, entry.document.header.lines.get("service"), message)


def _why_unclaimable(entry: Entry, taken: set[str]) -> Problem | None:
    service = entry.id.service
    if not entry.id.is_usable:
        message = (
            f"{str(entry.id)[:80]!r} cannot be an ID. Use a UTF-8 file name of ordinary length, "
            "and a `service` with no slash, leading dot or control character."
        )
        return _about_id(entry, "bad-id", message)
    if not entry.source.settings.may_supply(service):
        message = f"This source's `services` setting does not allow {service!r}. Add it there, or move the file."
        return _about_id(entry, "service-not-allowed", message)
    if service in taken:
        message = f"The service {service!r} belongs to an earlier source. Rename it, or give this source a `prefix`."
        return _about_id(entry, "service-not-allowed", message)
    return None


def _settle(rivals: list[Entry], entries: list[Entry], rejected: list[Entry]) -> None:
    """Add the files that claim one ID. Markdown beats its dialects, which beat other formats; equals all lose."""
    rivals = _without_links_to_each_other(rivals)
    if len(rivals) == 1:
        entries += rivals
        return
    readable = [entry for entry in rivals if not entry.is_unsupported]
    plain = [entry for entry in readable if is_plain_markdown(entry.path)]
    best = plain or readable or rivals[:1]
    for entry in rivals:
        if entry not in best:
            message = f"{best[0].path} has the same ID, and is used instead. Rename this file to make it a runbook."
            rejected.append(_with_fault(entry, Problem(UNSUPPORTED, None, message)))
        elif len(best) == 1:
            entries.append(entry)
        else:
            other = best[1] if entry is best[0] else best[0]
            message = f"The ID {entry.id} is also claimed by {other.path}. Rename one file, or change its `service`."
            entries.append(_with_fault(entry, _about_id(entry, "duplicate-id", message)))


def _without_links_to_each_other(rivals: list[Entry]) -> list[Entry]:
    """Teams link index.md to README.md, so that both their site and their forge show it. That is one page."""
    by_file: dict[str, Entry] = {}
    for entry in rivals:
        is_the_file_itself = entry.path == nfc(entry.git_path)
        if is_the_file_itself or entry.git_path not in by_file:
            by_file[entry.git_path] = entry
    return list(by_file.values())


def _without_lodgers(entries: list[Entry], rejected: list[Entry]) -> tuple[list[Entry], list[Entry]]:
    """A page that is never read keeps no service from a later source. It joins the rejected if one takes it."""
    if not any(entry.is_unsupported for entry in entries):
        return entries, rejected
    owners = {entry.id.service: entry.source for entry in entries if not entry.is_unsupported}
    lodgers = {entry: None for entry in entries if owners.get(entry.id.service, entry.source) is not entry.source}
    return [entry for entry in entries if entry not in lodgers], [*rejected, *lodgers]

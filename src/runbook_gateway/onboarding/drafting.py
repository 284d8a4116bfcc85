"""From the places that were chosen to their settings. What can be, is tried out on the real loader."""

import os
import posixpath
import re
from collections import Counter
from dataclasses import dataclass, field

from runbook_gateway.catalog.alerts.router import AlertRouter
from runbook_gateway.catalog.catalog import Catalog
from runbook_gateway.catalog.links.resolver import LinkResolver
from runbook_gateway.catalog.state import Entry
from runbook_gateway.generators.site import Site
from runbook_gateway.ids import is_markdown, page_name
from runbook_gateway.loading.loader import Loader
from runbook_gateway.onboarding.folders import outside, paths_from
from runbook_gateway.onboarding.grouping import MAX_SEPARATE_PLACES, Group, glob_for, grouped
from runbook_gateway.onboarding.inventory import Inventory
from runbook_gateway.onboarding.page_kinds import is_boilerplate, is_template
from runbook_gateway.onboarding.sites import public_address
from runbook_gateway.onboarding.survey import Survey
from runbook_gateway.paths import lies_in, relative_to
from runbook_gateway.settings import Settings, SourceSettings

_OWNER_KEY = re.compile(r"(?:\w+_)?(?:owners?|teams?|maintainers?|squad)(?:_\w+)?")
# Folders that say nothing about whose runbooks these are.
_GENERIC_FOLDER = re.compile(r"docs?|content|sources?|src|readme|index|(?:run|play)books?|sops|tsg", re.IGNORECASE)
_MAX_FILES_SUGGESTED = 6


@dataclass
class SourceDraft:
    # From the configuration's folder, and empty for that folder itself.
    path: str
    pages: tuple[str, ...] = ()
    name: str = "local"
    prefix: str = ""
    site_url: str | None = None
    owner_key: str | None = None
    # Each glob, with the reason for it.
    exclude: dict[str, str] = field(default_factory=dict)
    suggested_files: list[str] = field(default_factory=list)


@dataclass
class Draft:
    root: str
    sources: list[SourceDraft]
    alert_rules: list[str]

    def load(self) -> Catalog:
        sources = []
        for source in self.sources:
            settings = SourceSettings(
                name=source.name,
                path=os.path.normpath(os.path.join(self.root, source.path)),
                pages=source.pages,
                prefix=source.prefix,
                site_url=source.site_url,
                exclude=tuple(source.exclude),
            )
            sources.append(settings)
        alert_rules = tuple(os.path.normpath(os.path.join(self.root, path)) for path in self.alert_rules)
        # Constructed, so that no variable in this shell has a say in what is written.
        trial = Settings.model_construct(sources=tuple(sources), alert_rules=alert_rules)
        return Loader(trial, with_history=False).load()


def draft_settings(
    inventory: Inventory, places: list[str], alert_rules: list[str], sites: list[Site], survey: Survey
) -> tuple[Draft, Catalog]:
    """It gives the draft, and what that serves."""
    left_out = _left_out(inventory, places, survey.old_copies)

    def tried(groups: list[Group]) -> tuple[Draft, Catalog]:
        sources = [_source_for(group, left_out, survey.site_extras) for group in groups]
        draft = Draft(inventory.root, sources, alert_rules)
        return draft, _fill_in(draft, sites)

    one_each = [Group(place) for place in places]
    if len(places) <= MAX_SEPARATE_PLACES:
        return tried(one_each)
    draft, catalog = tried(grouped(places, inventory.pages))
    # Where each service publishes a site of its own, alerts find their pages only through each site's address.
    if _working_links(catalog) < _links_in_rules(catalog):
        separate, separate_catalog = tried(one_each)
        if _working_links(separate_catalog) > _working_links(catalog):
            return separate, separate_catalog
    return draft, catalog


def _fill_in(draft: Draft, sites: list[Site]) -> Catalog:
    sources = draft.sources
    if len(sources) > 1:
        _name_apart(sources)
    catalog = draft.load()
    if _add_prefixes(draft, catalog):
        catalog = draft.load()
    catalog = _add_site_urls(draft, catalog, sites)

    links = LinkResolver(catalog)
    for source in sources:
        entries = [entry for entry in catalog.served if entry.source.settings.name == source.name]
        source.owner_key = _owner_key(entries)
        source.suggested_files = _linked_files_outside(entries, links)
    return catalog


def _left_out(inventory: Inventory, places: list[str], old_copies: list[str]) -> dict[str, str]:
    """These paths are excluded from any source that holds them, each with the reason."""
    reasons = dict.fromkeys(old_copies, "an old copy")
    reasons |= dict.fromkeys(filter(inventory.has_pages_in, inventory.vendored), "vendored")
    for path in inventory.pages:
        if is_template(path):
            reasons[path] = "a template"
        elif "/" not in path and is_boilerplate(path):
            reasons[path] = "about the repository"
    for path in outside(places, list(reasons)):
        del reasons[path]
    return reasons | dict.fromkeys(inventory.absent_submodules, "a submodule that is not checked out")


def _source_for(group: Group, left_out: dict[str, str], site_extras: list[str]) -> SourceDraft:
    source = SourceDraft(group.path, group.pages)
    for path, reason in left_out.items():
        inside = relative_to(group.path, path)
        if inside:
            source.exclude[glob_for(inside)] = reason
    # The site's pages may include files from these folders, which `exclude` would forbid.
    not_pages = [f"!{glob_for(inside)}/**" for inside in paths_from(group.path, site_extras)]
    if not_pages:
        source.pages = (*(group.pages or ["*"]), *not_pages)
    return source


def _name_apart(sources: list[SourceDraft]) -> None:
    """After the last part of each path that tells something: `db` for services/db/docs/runbooks."""
    taken = set()
    for source in sources:
        parts = page_name(source.path).split("/")
        telling = [part for part in parts if not _GENERIC_FOLDER.fullmatch(part)]
        word = re.sub(r"[\W_]+", "-", (telling or parts)[-1].lower()).strip("-") or "local"
        source.name = word
        number = 1
        while source.name in taken:
            number += 1
            source.name = f"{word}-{number}"
        taken.add(source.name)


def _add_prefixes(draft: Draft, catalog: Catalog) -> bool:
    """A service belongs to one source, so where two have it, one's pages would not be served."""
    services = [{file.id.service for file in state.files} for state in catalog.sources]
    holders: Counter[str] = Counter()
    for own in services:
        holders.update(own)
    for source, own in zip(draft.sources, services, strict=True):
        if any(holders[service] > 1 for service in own):
            source.prefix = f"{source.name}-"
    return any(source.prefix for source in draft.sources)


def _add_site_urls(draft: Draft, without_urls: Catalog, sites: list[Site]) -> Catalog:
    for source in draft.sources:
        is_one_page = os.path.isfile(os.path.join(draft.root, source.path))
        folder = posixpath.dirname(source.path) if is_one_page else source.path
        source.site_url = public_address(sites, folder)
    if not any(source.site_url for source in draft.sources):
        return without_urls
    with_urls = draft.load()
    if _working_links(with_urls) >= _working_links(without_urls):
        return with_urls
    # The alerts link to another address than the site's settings give, and `site_url` would rule that one out.
    for source in draft.sources:
        source.site_url = None
    return without_urls


def _working_links(catalog: Catalog) -> int:
    router = AlertRouter(catalog, LinkResolver(catalog))
    working = 0
    for rules in catalog.alert_rules.values():
        targets = [router.target(rule, {}) for rule in rules]
        working += sum(1 for target in targets if target and target.entry)
    return working


def _links_in_rules(catalog: Catalog) -> int:
    return sum(1 for rules in catalog.alert_rules.values() for rule in rules if rule.filled_link({}))


def _owner_key(entries: list[Entry]) -> str | None:
    """The commonest key that seems to stand for `owner`."""
    keys: Counter[str] = Counter()
    for entry in entries:
        header = entry.document.header
        if header.meta.owner:
            continue
        for key, value in header.values.items():
            if _OWNER_KEY.fullmatch(key) and value and isinstance(value, str | list):
                keys[key] += 1
    return max(keys, key=keys.__getitem__, default=None)


def _linked_files_outside(entries: list[Entry], links: LinkResolver) -> list[str]:
    """As globs for `files`."""
    paths = set()
    for entry in entries:
        scope = entry.source.scope
        for link in entry.document.outline.links:
            target = links.in_runbook(link, entry)
            if not scope or not target or target.entry or not target.path or not target.must_exist:
                continue
            if lies_in(scope.folder, target.path) or is_markdown(target.path):
                continue
            if not scope.why_closed(target.path) and scope.tree.file(target.path):
                paths.add(target.path)
    if len(paths) <= _MAX_FILES_SUGGESTED:
        return sorted(map(glob_for, paths))
    return sorted({_glob_for_its_kind(path) for path in paths})


def _glob_for_its_kind(path: str) -> str:
    """Every file of that extension in its top folder. Only those that a runbook links to are served."""
    top, _, rest = path.partition("/")
    extension = posixpath.splitext(rest)[1]
    if not extension[1:].isalnum():
        return glob_for(path)
    return f"{glob_for(top)}/**/*{extension}"

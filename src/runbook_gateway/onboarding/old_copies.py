"""Folders that hold an old copy of the manual. Its steps may be wrong by now, so `init` leaves them out."""

import posixpath
import re
from collections import defaultdict

from runbook_gateway.onboarding.folders import by_folder, outermost
from runbook_gateway.paths import relative_to

_AGE = r"(?:old|archive[ds]?|deprecated|obsolete|outdated|retired)"
_MANUAL = r"(?:docs?|documentation|manual|(?:web)?site|wiki|pages|content|(?:run|play)books|sops)"
# `old` and `docs-archive` are old copies. `archive-service` is a service, and `legacy` may be one that still runs.
_OLD_NAME = re.compile(
    rf"[\W_]*(?:{_AGE}|(?:{_AGE}|legacy)[\W_]*{_MANUAL}|{_MANUAL}[\W_]*(?:{_AGE}|legacy))[\W_\d]*", re.IGNORECASE
)
_VERSION_NAME = re.compile(r"(?:v|version-|release-)\d+(?:\.[\dx]+)*|\d+(?:\.[\dx]+)+", re.IGNORECASE)
_MIN_SHARE_IN_VERSIONS = 1 / 3


def has_old_name(folder: str) -> bool:
    return _OLD_NAME.fullmatch(posixpath.basename(folder)) is not None


def old_versions(pages: list[str]) -> list[str]:
    """Of docs/v1, docs/v2 and docs/latest, the first two are old if later folders repeat most of their pages."""
    pages_in = by_folder(pages)
    subfolders = defaultdict(list)
    for folder in filter(None, pages_in):
        subfolders[posixpath.dirname(folder)].append(folder)

    old = []
    for parent, folders in subfolders.items():
        versions = sorted(filter(_is_version, folders), key=_version_number)
        # The upgrade notes of each release also have such folders, but are a small part of the manual.
        if sum(len(pages_in[version]) for version in versions) < _MIN_SHARE_IN_VERSIONS * len(pages):
            continue
        current = [parent, *(folder for folder in folders if not _is_version(folder))]
        names = {folder: {relative_to(folder, page) for page in pages_in[folder]} for folder in versions + current}
        for position, version in enumerate(versions):
            later = versions[position + 1 :] + current
            if any(2 * len(names[version] & names[folder]) > len(names[version]) for folder in later):
                old.append(version)
    return outermost(old)


def _is_version(folder: str) -> bool:
    return _VERSION_NAME.fullmatch(posixpath.basename(folder)) is not None


def _version_number(folder: str) -> list[int]:
    return [int(digits) for digits in re.findall(r"\d+", posixpath.basename(folder))]

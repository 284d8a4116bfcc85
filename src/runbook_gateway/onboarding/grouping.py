"""Few sources for many places. Each source costs a Git log and a watch of its own."""

import re
from collections import defaultdict
from typing import NamedTuple

from runbook_gateway.globs import path_matches
from runbook_gateway.onboarding.folders import common_folder, outside, paths_from
from runbook_gateway.sources.trees import has_hidden_part

# Up to this many places are each a source, which gives the shortest IDs.
MAX_SEPARATE_PLACES = 5
# A source at the root must scan the whole repository, so it is the last resort.
_MAX_TOP_FOLDERS = 10
_GLOB_SYNTAX = re.compile(r"[\\*?\[\]]| \Z")


class Group(NamedTuple):
    """It becomes one source."""

    path: str
    # Globs of the places inside `path`. With none, all of it is taken.
    pages: tuple[str, ...] = ()


def glob_for(path: str) -> str:
    """The glob matches this path alone."""
    return "/" + _GLOB_SYNTAX.sub(r"\\\g<0>", path)


def grouped(places: list[str], every_page: list[str]) -> list[Group]:
    """services/db/runbooks and services/web/runbooks become `services`, whose pages are /*/runbooks."""
    # A source does not look into hidden folders, so each of those stays a source of its own.
    hidden = [[place] for place in places if has_hidden_part(place)]
    visible = [place for place in places if not has_hidden_part(place)]
    by_top_folder = defaultdict(list)
    for place in visible:
        by_top_folder[place.partition("/")[0]].append(place)
    families = list(by_top_folder.values()) if len(by_top_folder) <= _MAX_TOP_FOLDERS else [visible]
    unwanted = outside(places, every_page)
    return [_one_group(family, unwanted) for family in families + hidden]


def _one_group(places: list[str], unwanted: list[str]) -> Group:
    if len(places) == 1:
        return Group(places[0])
    folder = common_folder(places)
    globs = [glob_for(inside) for inside in paths_from(folder, places)]
    unwanted_inside = paths_from(folder, unwanted)
    # A wildcard also takes in the services that are added later. It is used where it brings no other page.
    wildcards = set(map(_for_any_service, globs))
    safe = {glob for glob in wildcards if not any(path_matches(page, [glob]) for page in unwanted_inside)}
    widest = {_for_any_service(glob) if _for_any_service(glob) in safe else glob for glob in globs}
    return Group(folder, tuple(sorted(widest)))


def _for_any_service(glob: str) -> str:
    """/db/docs/runbooks becomes /*/docs/runbooks."""
    return re.sub(r"\A/[^/]+/", "/*/", glob)

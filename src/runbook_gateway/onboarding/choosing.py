"""The rule for which pages `init` takes. It never picks a part of a manual by guesswork."""

from collections import defaultdict
from itertools import takewhile

from runbook_gateway.documents.alerts.rules import AlertRule
from runbook_gateway.onboarding.folders import by_folder, common_folder, folders_of, outermost, outside
from runbook_gateway.onboarding.linked_pages import linked_pages
from runbook_gateway.onboarding.page_kinds import is_sample, name_of
from runbook_gateway.onboarding.survey import Survey, is_named_for_runbooks
from runbook_gateway.sources.trees import has_hidden_part

# A site is the repository's manual only if it has this share of the Markdown pages.
_MIN_SITE_SHARE_AMONG_PAGES = 1 / 2
_MIN_SITE_SHARE_AMONG_CODE = 1 / 5


def choose_places(survey: Survey, rules: list[AlertRule], repository_name: str) -> list[str]:
    """A place is a folder or one page. There is none if the user must choose."""
    certain = _certain_places(survey, rules)
    # No source looks into a hidden folder such as .github, so what lies there is never part of another place.
    hidden = list(filter(has_hidden_part, certain))
    places = [_with_its_site(survey, place) for place in certain if not has_hidden_part(place)]
    # In a repository such as ops-runbooks, a `sops` folder is only one chapter.
    if not certain or repository_name.lower().endswith(("runbooks", "playbooks")):
        places += _only_manual(survey)
    return outermost(places) + outermost(hidden)


def _certain_places(survey: Survey, rules: list[AlertRule]) -> list[str]:
    pages = [page for page in survey.markdown_in("") if not is_sample(page)]
    named = filter(is_named_for_runbooks, by_folder(pages))
    places = list(filter(survey.is_mostly_pages, named))
    # An alert may also link to a README, which is no part of a manual.
    linkable = [path for path in survey.every_markdown_file if not is_sample(path)]
    places += _with_their_neighbours(survey, outside(places, linked_pages(rules, linkable)))
    for page in pages:
        if name_of(page).lower() == "runbook" and "templates" not in page.split("/"):
            places.append(page)
    return places


def _with_their_neighbours(survey: Survey, linked: list[str]) -> list[str]:
    """Beside a page that an alert links to stand the runbooks that none links to, so it brings its whole manual."""
    places = []
    by_manual = defaultdict(list)
    for page in linked:
        folders_of_pages = list(takewhile(survey.is_mostly_pages, reversed(folders_of(page))))
        if folders_of_pages and survey.site_around(page) is None:
            by_manual[folders_of_pages[-1]].append(page)
        else:
            places.append(page)
    return places + [common_folder(pages + survey.markdown_in(folder)) for folder, pages in by_manual.items()]


def _with_its_site(survey: Survey, place: str) -> str:
    # A `runbooks` folder may lie in a site, or be the home of one, whose pages are in runbooks/docs.
    site = survey.site_around(common_folder(survey.markdown_in(place) or [place]))
    return place if site is None else site


def _only_manual(survey: Survey) -> list[str]:
    markdown = survey.markdown_in("")
    if len(survey.sites) > 1 or not markdown:
        return []
    if not survey.sites:
        holds_little_else = survey.is_mostly_pages("") and 2 * len(markdown) >= len(survey.pages)
        return [common_folder(markdown)] if holds_little_else else []

    [site] = survey.sites
    # The pages outside the site may be the real manual. Beside code, many of them are only design notes.
    min_share = _MIN_SITE_SHARE_AMONG_PAGES if survey.is_mostly_pages("") else _MIN_SITE_SHARE_AMONG_CODE
    return [site] if len(survey.markdown_in(site)) >= min_share * len(markdown) else []

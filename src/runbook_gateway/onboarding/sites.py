"""The docs sites of a repository, and their public addresses."""

from urllib.parse import urlsplit

from pydantic import ValidationError

from runbook_gateway.generators.site import Site
from runbook_gateway.generators.table import find_sites
from runbook_gateway.loopback import is_loopback
from runbook_gateway.onboarding.inventory import Inventory
from runbook_gateway.onboarding.page_kinds import is_sample
from runbook_gateway.settings import SourceSettings


def sites_in(inventory: Inventory) -> list[Site]:
    """The innermost comes first."""
    return find_sites([path for path in inventory.files if not is_sample(path)], inventory.text)


def public_address(sites: list[Site], folder: str) -> str | None:
    addresses = filter(None, (site.url_of(folder) for site in sites))
    return next(filter(_is_public, addresses), None)


def _is_public(url: str) -> bool:
    try:
        SourceSettings(path=".", site_url=url)
    except ValidationError:
        return False
    return not is_loopback(urlsplit(url).hostname or "")

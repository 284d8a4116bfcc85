"""Finding a repository's CODEOWNERS."""

from functools import lru_cache

from runbook_gateway.catalog.checkout import Checkout
from runbook_gateway.documents import codeowners
from runbook_gateway.documents.codeowners import CodeOwners
from runbook_gateway.documents.masking import safe_text
from runbook_gateway.paths import lies_in
from runbook_gateway.sources.trees import Tree


def read_code_owners(tree: Tree, checkout: Checkout | None) -> CodeOwners | None:
    """Raises GitError."""
    forge = checkout.forges[0].kind if checkout and checkout.forges else None
    for path in codeowners.PLACES:
        file = tree.file(path)
        if file is None or not lies_in("", file.real) or (forge == "gitlab" and path.startswith(".github/")):
            continue
        data = next(tree.read([file], codeowners.MAX_BYTES))
        if isinstance(data, bytes):
            return _parsed(data, _is_gitlabs(path, forge))
    return None


def _is_gitlabs(path: str, forge: str | None) -> bool | None:
    if path.startswith(".gitlab/") or forge == "gitlab":
        return True
    if path.startswith(".github/") or forge == "github":
        return False
    return None


# Each source of a repository asks for the same file.
@lru_cache(maxsize=4)
def _parsed(data: bytes, is_gitlab: bool | None) -> CodeOwners:
    return CodeOwners.parse(safe_text(data.decode("utf-8-sig", errors="replace")), is_gitlab)

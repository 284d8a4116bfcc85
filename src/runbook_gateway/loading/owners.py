"""Finding a repository's CODEOWNERS."""

from runbook_gateway.catalog.checkout import Checkout
from runbook_gateway.documents import codeowners
from runbook_gateway.documents.codeowners import CodeOwners
from runbook_gateway.documents.masking import safe_text
from runbook_gateway.sources.trees import Tree, lies_in


def read_code_owners(tree: Tree, checkout: Checkout | None) -> CodeOwners | None:
    """Raises GitError."""
    is_on_gitlab = checkout is not None and any(forge.kind == "gitlab" for forge in checkout.forges[:1])
    for path in codeowners.PLACES:
        file = tree.file(path)
        if file is None or not lies_in("", file.real) or (is_on_gitlab and path.startswith(".github/")):
            continue
        data = next(tree.read([file], codeowners.MAX_BYTES))
        if isinstance(data, bytes):
            text = safe_text(data.decode("utf-8-sig", errors="replace"))
            return CodeOwners.parse(text, is_on_gitlab or path.startswith(".gitlab/"))
    return None

"""From a verified token's claims to a caller, in the shapes that the large providers use."""

from typing import Any

from runbook_gateway.documents.masking import safe_text
from runbook_gateway.server.sign_in.denial import Denied
from runbook_gateway.settings import AccessRule, OidcSettings
from runbook_gateway.tools.access import Caller, grants

Claims = dict[str, Any]
_SUBJECT_CLAIMS = ("sub", "client_id", "azp", "cid")
# Entra's v1 tokens have the third and fourth, and Cognito's have the last.
_NAME_CLAIMS = ("email", "preferred_username", "upn", "unique_name", "username")
_TOO_MANY_GROUPS = (
    "Your token lists no groups, because you are in too many for the identity provider to include. "
    "Ask an administrator to send only the groups assigned to this application, or to use roles."
)


def caller_from(claims: Claims, oidc: OidcSettings, access: tuple[AccessRule, ...] | None) -> Caller:
    """Raises Denied."""
    _require_audience(claims, oidc.audience)
    if not all(_has_scope(claims, scope, oidc.audience) for scope in oidc.scopes):
        raise Denied("insufficient_scope", "The token lacks a required scope.")
    subject = _first_text(claims, _SUBJECT_CLAIMS)
    if not subject:
        raise Denied("invalid_token", "The token does not say whose it is.")
    groups = _claim_at(claims, oidc.groups_claim)
    note = None
    if groups is None and _has_too_many_groups(claims, oidc.groups_claim):
        note = _TOO_MANY_GROUPS
    granted = grants(access, frozenset(_texts(groups)))
    return Caller(
        id=f"oidc:{subject}",
        # People choose some of these themselves, and timelines show them.
        name=safe_text(_first_text(claims, _NAME_CLAIMS) or subject),
        readable=granted.readable,
        writable=granted.writable,
        note=note,
        is_signed_in=True,
    )


def _require_audience(claims: Claims, accepted: tuple[str, ...]) -> None:
    audiences = _texts(claims.get("aud"))
    # Cognito's access tokens name only the client that they were issued to.
    if not audiences and claims.get("token_use") == "access":
        audiences = _texts(claims.get("client_id"))
    if not audiences:
        raise Denied("invalid_token", "The token has no audience. Have the identity provider add an aud claim.")
    if set(audiences).isdisjoint(accepted):
        raise Denied("invalid_token", "The token is for another audience.")


def _has_scope(claims: Claims, required: str, audience: tuple[str, ...]) -> bool:
    if required in _words(claims.get("scope")):
        return True
    granted = _words(claims.get("scp"))
    # Entra gives an application's own token roles instead of scopes.
    if not granted and not _words(claims.get("scope")):
        granted = _texts(claims.get("roles"))
    if required in granted:
        return True
    # A client must ask Entra for api://x/read, and then gets a token that says only `read`.
    api, _, name = required.rpartition("/")
    if "://" not in api and api not in audience:
        return False
    # Asking for `.default` gets whichever scopes were consented to.
    return name in granted or (name == ".default" and bool(granted))


def _words(claim: Any) -> list[str]:
    return " ".join(_texts(claim)).split()


def _has_too_many_groups(claims: Claims, groups_claim: str) -> bool:
    """Entra leaves one of two marks in place of the groups."""
    return bool(claims.get("hasgroups") or _claim_at(claims, f"_claim_names.{groups_claim}"))


def _claim_at(claims: Any, path: str) -> Any:
    """A name can hold dots itself, as Auth0's URLs and Keycloak's client IDs do."""
    if not isinstance(claims, dict):
        return None
    if path in claims:
        return claims[path]
    for name, value in claims.items():
        if path.startswith(name + "."):
            found = _claim_at(value, path.removeprefix(name + "."))
            if found is not None:
                return found
    return None


def _texts(value: Any) -> list[str]:
    """A claim is one string or a list of them."""
    items = value if isinstance(value, list) else [value]
    return [item for item in items if isinstance(item, str)]


def _first_text(claims: Claims, names: tuple[str, ...]) -> str | None:
    for name in names:
        for text in _texts(claims.get(name)):
            if text:
                return text
    return None

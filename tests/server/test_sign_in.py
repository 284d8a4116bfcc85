"""JWTs: from a real OpenID provider, and in the shapes that the large ones use."""

import asyncio
import json
import sys
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import httpx2
import jwt
import pytest
from cryptography.hazmat.primitives.asymmetric import rsa
from support import free_port, page, until

KEYS = {name: rsa.generate_private_key(65537, 2048) for name in ("first", "second", "stranger")}


class Issuer(ThreadingHTTPServer):
    """Publishes keys, and signs whatever a test asks for."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Discovery)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.origin = self.url
        self.metadata_path = "/.well-known/openid-configuration"
        self.keys_path = "/keys"
        self.published = ["first"]
        self.is_down = False
        self.fetches = 0

    def token(self, key="first", kid=None, **claims):
        claims = {"iss": self.url, "aud": "runbooks", "sub": "user-1", "exp": time.time() + 600} | claims
        claims = {name: value for name, value in claims.items() if value is not None}
        return jwt.encode(claims, KEYS[key], "RS256", {"kid": kid or key})


class Discovery(BaseHTTPRequestHandler):
    def do_GET(self):
        issuer = self.server
        if issuer.is_down:
            self.send_error(500)
        elif self.path == issuer.metadata_path:
            self.send_json({"issuer": issuer.url, "jwks_uri": issuer.origin + issuer.keys_path})
        elif self.path == "/moved":
            self.send_response(302)
            self.send_header("Location", "/keys")
            self.end_headers()
        elif self.path == "/keys":
            issuer.fetches += 1
            self.send_json({"keys": [public_key(name) for name in issuer.published]})
        else:
            self.send_error(404)

    def send_json(self, value):
        self.send_response(200)
        self.end_headers()
        self.wfile.write(json.dumps(value).encode())


def public_key(name):
    return jwt.algorithms.RSAAlgorithm.to_jwk(KEYS[name].public_key(), as_dict=True) | {"kid": name}


@pytest.fixture
def issuer():
    with Issuer() as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


@pytest.fixture
def gateway(folder, serve):
    def start(url, **oidc):
        auth = {"oidc": {"issuer": url, "audience": "runbooks", **oidc}}
        folder.configure(auth=auth, access=[{"services": "a", "groups": ["sre", "/ops/sre"]}])
        return serve(folder.write({"a.md": page("A")}))

    return start


def status(server, token):
    return server.post("tools/list", token=token).status_code


def test_a_real_provider(gateway, spawn):
    port = free_port()
    url = f"http://127.0.0.1:{port}"
    spawn(port, sys.executable, "-m", "oidc_provider_mock", "--port", port)
    httpx2.put(f"{url}/users/member", json={"groups": ["sre"]}).raise_for_status()

    def sign_in(user, client="runbooks"):
        request = {"client_id": client, "redirect_uri": f"{url}/back"}
        sent_back = httpx2.post(
            f"{url}/oauth2/authorize", params=request | {"response_type": "code", "scope": "openid"}, data={"sub": user}
        )
        code = httpx2.URL(sent_back.headers["location"]).params["code"]
        exchange = request | {"grant_type": "authorization_code", "code": code, "client_secret": "any"}
        # Its access tokens are opaque. Its ID tokens are JWTs for the client, whose ID is our audience here.
        return httpx2.post(f"{url}/oauth2/token", data=exchange).json()["id_token"]

    server = gateway(url)
    assert server.call("read_runbook", sign_in("member"), service="a")["title"] == "A"
    assert server.call("read_runbook", sign_in("guest"), service="a")["error"] == "unknown_service"
    assert status(server, sign_in("member", "another-app")) == 401


def test_the_challenge_leads_to_the_issuer(gateway, issuer):
    server = gateway(issuer.url, scopes="read")
    challenge = server.post("tools/list").headers["www-authenticate"]
    address = f"{server.base}/.well-known/oauth-protected-resource/mcp"
    assert challenge == f'Bearer scope="read", resource_metadata="{address}"'
    metadata = server.http.get(address).json()
    assert (metadata["resource"], metadata["authorization_servers"]) == (server.url, [issuer.url])
    lacking = server.post("tools/list", token=issuer.token(scope="reader"))
    assert lacking.status_code == 403
    assert 'error="insufficient_scope"' in lacking.headers["www-authenticate"]


def test_bad_tokens_get_401(gateway, issuer):
    server = gateway(issuer.url)
    claims = jwt.decode(issuer.token(), options={"verify_signature": False})
    bad = {
        "expired": issuer.token(exp=time.time() - 1),
        "never expires": issuer.token(exp=None),
        "not yet valid": issuer.token(nbf=time.time() + 300),
        "wrong audience": issuer.token(aud="other"),
        "no audience": issuer.token(aud=None),
        "wrong issuer": issuer.token(iss=issuer.url + "/other"),
        "nobody's": issuer.token(sub=None),
        "wrong key": issuer.token("stranger", kid="first"),
        "unknown key": issuer.token("stranger"),
        "unsigned": jwt.encode(claims, None, "none"),
        "symmetric": jwt.encode(claims, "x" * 32, "HS256", {"kid": "first"}),
        "garbage": "a.b.c",
    }
    assert {case: status(server, token) for case, token in bad.items()} == dict.fromkeys(bad, 401)
    assert status(server, issuer.token(aud=["other", "runbooks"])) == 200


def test_a_remembered_token_still_expires(gateway, issuer):
    server = gateway(issuer.url)
    assert status(server, issuer.token()) == 200
    token = issuer.token(exp=(end := int(time.time()) + 3))
    assert status(server, token) == 200
    time.sleep(max(0, end - time.time()) + 0.05)
    assert status(server, token) == 401


@pytest.mark.parametrize(
    "claim, claims",
    [
        ("groups", {"scp": "profile read", "groups": ["sre"]}),  # Entra, a user
        ("roles", {"roles": ["read", "sre"]}),  # Entra, an application
        ("groups", {"scp": ["read"], "cid": "app", "sub": None, "groups": "sre"}),  # Okta
        ("groups", {"scope": "read", "groups": ["/ops/sre"]}),  # Keycloak
        ("resource_access.my.app.roles", {"scope": "read", "resource_access": {"my.app": {"roles": ["sre"]}}}),
    ],
)
def test_providers_token_shapes(gateway, issuer, claim, claims):
    server = gateway(issuer.url, groups_claim=claim, scopes="read")
    assert server.call("read_runbook", issuer.token(**claims), service="a")["title"] == "A"


def test_too_many_groups_denies_and_says_why(gateway, issuer):
    refusal = gateway(issuer.url).call("read_runbook", issuer.token(_claim_names={"groups": "src1"}), service="a")
    assert refusal["error"] == "unknown_service"
    assert "too many" in refusal["message"]


def test_keys_are_cached_and_rotate_and_an_outage_never_lets_in(gateway, issuer):
    issuer.is_down = True
    server = gateway(issuer.url)
    assert status(server, issuer.token()) == 503
    issuer.is_down = False
    assert [status(server, issuer.token(sub=name)) for name in "abc"] == [200] * 3
    assert issuer.fetches == 1
    issuer.is_down, issuer.published = True, ["second"]
    assert (status(server, issuer.token(sub="d")), status(server, issuer.token("second"))) == (200, 503)
    issuer.is_down = False
    assert (status(server, issuer.token("second")), status(server, issuer.token(sub="e"))) == (200, 401)


def test_entra_is_asked_for_a_full_scope_and_grants_a_bare_one(gateway, issuer):
    server = gateway(issuer.url, scopes="api://runbooks/read")
    assert 'scope="api://runbooks/read"' in server.post("tools/list").headers["www-authenticate"]
    assert status(server, issuer.token(scp="read write")) == 200
    assert status(server, issuer.token(roles=["read"])) == 200
    assert status(server, issuer.token(scp="write")) == 403
    # Other providers mean their scopes to the letter.
    assert status(server, issuer.token(scope="read")) == 403


def test_upn_names_the_caller_in_entras_first_version(gateway, issuer):
    server = gateway(issuer.url)
    status(server, issuer.token(upn="ann@example.com", ver="1.0"))
    server.stop()
    assert server.logged()[-1]["name"] == "ann@example.com"


def test_cognitos_access_tokens_name_the_client_instead_of_an_audience(gateway, issuer):
    server = gateway(issuer.url, groups_claim="cognito:groups")
    token = issuer.token(aud=None, token_use="access", client_id="runbooks", **{"cognito:groups": ["sre"]})
    assert server.call("read_runbook", token, service="a")["title"] == "A"
    assert status(server, issuer.token(aud=None, token_use="access", client_id="other")) == 401
    assert status(server, issuer.token(aud="other", token_use="access", client_id="runbooks")) == 401
    refusal = server.post("tools/list", token=issuer.token(aud=None, client_id="runbooks"))
    assert "no audience" in refusal.json()["message"]


@pytest.mark.parametrize(
    "path", ["/.well-known/oauth-authorization-server/tenant", "/tenant/.well-known/openid-configuration"]
)
def test_an_issuer_with_a_path(gateway, issuer, path):
    issuer.url += "/tenant"
    issuer.metadata_path = path
    assert status(gateway(issuer.url), issuer.token()) == 200


def test_keys_may_be_behind_a_redirect(gateway, issuer):
    issuer.keys_path = "/moved"
    assert status(gateway(issuer.url), issuer.token()) == 200


def test_the_log_says_where_metadata_was_looked_for(gateway, issuer):
    issuer.metadata_path = "/elsewhere"
    server = gateway(issuer.url)
    assert status(server, issuer.token()) == 503
    until(lambda: "openid-configuration (HTTP 404)" in server.log.read_text())


@pytest.mark.anyio
async def test_a_subscription_ends_with_its_token(gateway, issuer):
    server = gateway(issuer.url)
    assert status(server, issuer.token()) == 200
    token = issuer.token(exp=time.time() + 3)
    async with asyncio.timeout(30), server.client(token) as client, client.listen(tools_list_changed=True) as events:
        assert [event async for event in events] == []
    assert status(server, token) == 401

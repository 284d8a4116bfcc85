"""Sign-in with JWT access tokens from Glewlwyd, a real OpenID Connect provider."""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import httpx2
import pytest
from cryptography.hazmat.primitives.asymmetric import rsa
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat, PublicFormat
from support import free_port, page

pytestmark = pytest.mark.integration
CONFIGURATION = """
port = {port}
bind_address = "127.0.0.1"
external_url = "http://127.0.0.1:{port}"
api_prefix = "api"
login_url = "login.html"
log_mode = "console"
cookie_secure = 0
admin_scope = "g_admin"
profile_scope = "g_profile"
hash_algorithm = "SHA512"
user_module_path = "{modules}/user"
client_module_path = "{modules}/client"
user_auth_scheme_module_path = "{modules}/scheme"
plugin_module_path = "{modules}/plugin"
database = {{ type = "sqlite3"; path = "{database}"; }};
"""
PASSWORD = "only-for-this-test"


@pytest.fixture
def provider(tmp_path, spawn):
    """Its address. .ci/run unpacks Debian's package, and puts its program on PATH."""
    program = shutil.which("glewlwyd")
    assert program, "glewlwyd is not on PATH"
    prefix = Path(program).resolve().parent.parent
    database = tmp_path / "provider.db"
    with closing(sqlite3.connect(database)) as connection:
        connection.executescript((prefix / "share/dbconfig-common/data/glewlwyd/install/sqlite3").read_text())
    port = free_port()
    configuration = tmp_path / "provider.conf"
    configuration.write_text(CONFIGURATION.format(port=port, modules=prefix / "lib/glewlwyd", database=database))
    spawn(port, program, "--config-file", configuration)
    return f"http://127.0.0.1:{port}"


@pytest.fixture
def issuer(provider):
    """Set up through the provider's own API, with two scopes, a client, and users in two teams."""
    key = rsa.generate_private_key(65537, 2048)
    oidc = {
        "iss": f"{provider}/api/oidc",
        "jwt-type": "rsa",
        "jwt-key-size": "256",
        "key": key.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption()).decode(),
        "cert": key.public_key().public_bytes(Encoding.PEM, PublicFormat.SubjectPublicKeyInfo).decode(),
        "jwks-show": True,
        "allow-non-oidc": True,
        "auth-type-password-enabled": True,
        "additional-parameters": [{"user-parameter": "name", "token-parameter": "groups"}],
    }
    client = {
        "client_id": "assistant",
        "confidential": True,
        "password": PASSWORD,
        "authorization_type": ["password"],
        "token_endpoint_auth_method": ["client_secret_basic"],
    }
    with httpx2.Client(base_url=f"{provider}/api") as admin:
        # The account that a new database comes with.
        admin.post("/auth/", json={"username": "admin", "password": "password"}).raise_for_status()
        admin.post("/mod/plugin/", json={"module": "oidc", "name": "oidc", "parameters": oidc}).raise_for_status()
        for scope in ("runbooks", "wiki"):
            admin.post("/scope/", json={"name": scope, "password_required": True}).raise_for_status()
        admin.post("/client/", json=client).raise_for_status()
        for user, team in (("member", "sre"), ("guest", "sales")):
            account = {"username": user, "name": team, "password": PASSWORD, "scope": ["runbooks", "wiki"]}
            admin.post("/user/", json=account).raise_for_status()
    return oidc["iss"]


def test_access_tokens_from_a_real_provider(folder, serve, issuer):
    def access_token(user, scope="runbooks"):
        request = {"grant_type": "password", "username": user, "password": PASSWORD, "scope": scope}
        reply = httpx2.post(f"{issuer}/token", data=request, auth=("assistant", PASSWORD))
        return reply.raise_for_status().json()["access_token"]

    # This provider makes the scope the audience.
    oidc = {"issuer": issuer, "audience": "runbooks", "scopes": "runbooks"}
    folder.configure(auth={"oidc": oidc}, access=[{"services": "a", "groups": "sre"}])
    server = serve(folder.write({"a.md": page("A")}))
    assert server.call("read_runbook", access_token("member"), service="a")["title"] == "A"
    assert server.call("read_runbook", access_token("guest"), service="a")["error"] == "unknown_service"
    for_the_wiki = server.post("tools/list", token=access_token("member", scope="wiki"))
    assert for_the_wiki.status_code == 401
    assert "another audience" in for_the_wiki.json()["message"]

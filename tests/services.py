"""Throwaway PostgreSQL and nginx servers, for tests and benchmarks."""

import glob
import os
import shutil
import ssl
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from support import PROJECT, free_port, is_listening, until


class Postgres:
    def __init__(self, folder):
        self._folder = folder
        self._port = free_port()
        self.url = f"postgresql://postgres@127.0.0.1:{self._port}/postgres"
        # PostgreSQL refuses to run as root.
        self._user = "nobody" if os.geteuid() == 0 else None
        if self._user:
            shutil.chown(folder, self._user)
        self._run("initdb", "--no-sync", "-U", "postgres", "-A", "trust", "-E", "UTF8")

    def _run(self, program, *arguments):
        # Debian keeps the server's programs off PATH.
        [found, *_] = glob.glob(f"/usr/lib/postgresql/*/bin/{program}") or [program]
        subprocess.run(
            [found, "-D", "data", *arguments], cwd=self._folder, user=self._user, check=True, stdout=subprocess.DEVNULL
        )

    def start(self):
        self._run("pg_ctl", "-l", "log", "-o", f"-p {self._port} -h 127.0.0.1 -k ''", "start")

    def stop(self):
        self._run("pg_ctl", "-m", "fast", "stop")


@contextmanager
def postgres():
    with tempfile.TemporaryDirectory() as folder:
        server = Postgres(folder)
        server.start()
        try:
            yield server
        finally:
            server.stop()


class Proxy(NamedTuple):
    url: str
    # Trusts its certificate.
    tls: ssl.SSLContext


@contextmanager
def nginx(replica_ports, with_tls=True):
    """deploy/nginx.conf, with only its addresses and its certificate's folder changed."""
    port = free_port()
    scheme = "https" if with_tls else "http"
    with tempfile.TemporaryDirectory() as folder:
        site = (PROJECT / "deploy/nginx.conf").read_text()
        if not with_tls:
            site = site.replace("listen 443 ssl", "listen 443")
        site = site.replace("listen 443", f"listen 127.0.0.1:{port}").replace("/etc/nginx/tls", folder)
        site = site.replace(":8001 ", f":{replica_ports[0]} ").replace(":8002 ", f":{replica_ports[1]} ")
        kinds = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
        scratch = " ".join(f"{kind}_temp_path {folder};" for kind in kinds)
        Path(folder, "nginx.conf").write_text(
            "daemon off; master_process off; pid pid; events { worker_connections 4096; }\n"
            f"http {{ access_log off; {scratch}\n{site} }}"
        )
        tls = _self_signed_certificate(folder)
        with subprocess.Popen(["nginx", "-p", folder, "-e", "errors", "-c", "nginx.conf"]) as process:
            try:
                until(lambda: is_listening(port))
                yield Proxy(f"{scheme}://127.0.0.1:{port}/mcp", tls)
            finally:
                process.terminate()


def _self_signed_certificate(folder):
    key = ["-newkey", "rsa:2048", "-nodes", "-keyout", "key.pem"]
    names = ["-subj", "/CN=localhost", "-addext", "subjectAltName=IP:127.0.0.1"]
    subprocess.run(
        ["openssl", "req", "-x509", *key, *names, "-out", "cert.pem"], cwd=folder, capture_output=True, check=True
    )
    return ssl.create_default_context(cafile=Path(folder, "cert.pem"))

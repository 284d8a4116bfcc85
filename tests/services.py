"""A throwaway PostgreSQL server, for tests and benchmarks."""

import glob
import os
import shutil
import subprocess
import tempfile
from contextlib import contextmanager

from support import free_port


class Postgres:
    def __init__(self, folder):
        self._folder, self._port = folder, free_port()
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

import os
import shutil
import subprocess

import pytest
from hypothesis import HealthCheck, settings
from support import PROJECT, Folder, HttpServer, ask, is_listening, until

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, max_examples=150, suppress_health_check=list(HealthCheck)
)
settings.register_profile("fuzz", settings.get_profile("seeded"), derandomize=False, max_examples=10_000)
settings.load_profile("seeded")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if {"serve", "spawn", "live"} & set(item.fixturenames):
            item.add_marker("running")


@pytest.fixture(autouse=True)
def isolated(tmp_path, monkeypatch):
    """No test sees the user's Git configuration, cache or gateway settings."""
    for name in os.environ:
        if name.startswith(("RUNBOOK_GATEWAY_", "GIT_")):
            monkeypatch.delenv(name)
    monkeypatch.setenv("HF_HOME", os.environ.get("HF_HOME", os.path.expanduser("~/.cache/huggingface")))
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", os.devnull)
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    for role in ("AUTHOR", "COMMITTER"):
        monkeypatch.setenv(f"GIT_{role}_NAME", "Test Author")
        monkeypatch.setenv(f"GIT_{role}_EMAIL", "author@example.com")


@pytest.fixture
def anyio_backend():
    return "asyncio"


@pytest.fixture
def folder(tmp_path):
    return Folder(tmp_path / "project")


@pytest.fixture
def repo(folder):
    return folder.init()


@pytest.fixture
def serve():
    servers = []

    def start(*arguments, **options):
        servers.append(HttpServer(*arguments, **options))
        return servers[-1]

    yield start
    for server in servers:
        server.stop()


@pytest.fixture
def spawn():
    """Start a program that listens on a loopback port, and end it after the test."""
    processes = []

    def start(port, *command):
        processes.append(
            subprocess.Popen(list(map(str, command)), stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        )
        until(lambda: is_listening(port))
        return processes[-1]

    yield start
    for process in processes:
        process.terminate()
        process.wait()


@pytest.fixture
def live():
    """Start a runtime's background work, and give a function that asks its current snapshot."""
    runtimes = []

    def start(folder):
        runtimes.append(runtime := folder.runtime())
        runtime.start()
        return lambda tool="read_runbook", **arguments: ask(runtime.snapshot.view(), tool, **arguments)

    yield start
    for runtime in runtimes:
        runtime.stop()


@pytest.fixture
def examples(repo):
    """The project's own example runbooks and alert rules, committed."""
    for name in ("runbooks", "examples"):
        shutil.copytree(PROJECT / name, repo.root / name, dirs_exist_ok=True)
    repo.commit()
    return repo

"""Whatever happens to a clone of any kind, a gateway that kept running answers as a new one does."""

import json
import os
import random
import subprocess
import sys

import fresh_answers
import pytest
from hypothesis import settings
from support import Folder, page

from runbook_gateway.sources import probes

CLONES = {
    "whole": [],
    "shallow": ["--depth=1"],
    "without blobs": ["--filter=blob:none"],
    "without trees": ["--filter=tree:0"],
    "sparse": ["--sparse"],
    "sparse, shallow and partial": ["--sparse", "--depth=1", "--filter=blob:none"],
}
FILES = ["runbooks/db/run.sh", "runbooks/db/local.sh", "parts/stop.md", "parts/inner.sh", "scripts/drain.sh"]
BODY = """\
--8<-- "parts/stop.md"

--8<-- "runbooks/db/local.sh"

[Run](run.sh), [drain](../../scripts/drain.sh), [look](local.sh) and see [the web](../web.md)."""
STEPS = 12
IS_FUZZING = not settings.default.derandomize
SEEDS = random.sample(range(10**6), 10) if IS_FUZZING else [1]


def text_of(path, version):
    if path == "runbooks/db/index.md":
        return page("Database", f"{BODY}\n\nVersion {version}.")
    if path == "parts/stop.md":
        return f'Stop it, version {version}.\n\n--8<-- "parts/inner.sh"\n'
    if path.endswith(".md"):
        return page("Web", f"Version {version}.")
    return f"stepctl run {version}\n"


class Changes:
    """What people do to a clone. Git may refuse a step, as it does for them."""

    PATHS = (*FILES, "runbooks/db/index.md", "runbooks/web.md")

    def __init__(self, origin, clone, chance):
        self.origin = origin
        self.clone = clone
        self.chance = chance
        self.version = 10

    def edited(self):
        self.version += 1
        path = self.chance.choice(self.PATHS)
        return {f"../{path}": text_of(path, self.version)}

    def git(self, *arguments):
        self.clone.git(*arguments, check=False)

    def edit(self):
        self.clone.write(self.edited())

    def delete(self):
        (self.clone.root / self.chance.choice(FILES)).unlink(missing_ok=True)

    def ignore(self):
        rule_file = self.chance.choice([".gitignore", "runbooks/db/.gitignore", ".git/info/exclude"])
        self.clone.write({f"../{rule_file}": self.chance.choice(["", "*.sh\n", "local.sh\n", "db/\n", "parts/\n"])})

    def track(self):
        self.git("add", "--force", self.chance.choice(FILES))

    def untrack(self):
        self.git("rm", "--cached", "--force", self.chance.choice(FILES))

    def commit(self):
        self.edit()
        self.git("commit", "--all", "--message=Edit")

    def fetch(self):
        self.origin.commit(self.edited())
        self.git("fetch")

    def deepen(self):
        self.git("fetch", self.chance.choice(["--unshallow", "--deepen=1"]))

    def switch(self):
        self.git("checkout", "--force", "--detach", self.chance.choice(["origin/main", "HEAD~", "main"]))

    def download(self):
        self.git("log", "--patch", "--all", "--", self.chance.choice(self.PATHS))

    def narrow(self):
        self.git("sparse-checkout", "set", "runbooks", *self.chance.sample(["parts", "scripts"], 1))

    def widen(self):
        self.git("sparse-checkout", "disable")

    def one(self):
        kinds = [self.edit, self.delete, self.ignore, self.track, self.untrack, self.commit]
        kinds += [self.fetch, self.deepen, self.switch, self.download, self.narrow, self.widen]
        kind = self.chance.choice(kinds)
        kind()
        return kind.__name__


@pytest.fixture
def origin(tmp_path):
    origin = Folder(tmp_path / "origin").init()
    origin.configure(sources=[{"path": "runbooks", "files": "scripts/**"}])
    origin.git("config", "uploadpack.allowFilter", "true")
    tracked = [path for path in Changes.PATHS if not path.endswith("local.sh")]
    for version in range(3):
        origin.commit({f"../{path}": text_of(path, version) for path in tracked})
    return origin


def cloned(origin, kind):
    clone = origin.clone("clone", *CLONES[kind])
    if "sparse" in kind:
        clone.git("sparse-checkout", "set", "runbooks")
    return clone


def requests_about(origin):
    """They cite every text that the origin ever had."""
    requests = [
        ("read_runbook", {"service": "db"}),
        ("list_runbooks", {}),
        ("runbook_history", {"service": "db"}),
        ("search_runbooks", {"query": "stop stepctl"}),
        *(("read_runbook", {"service": "db", "file": path}) for path in FILES),
    ]
    for row in origin.git("rev-list", "--objects", "HEAD").splitlines():
        blob, _, path = row.partition(" ")
        if path in FILES:
            requests.append(("verify_citation", {"citation": f"db?file={path}@{blob[:12]}"}))
        elif path == "runbooks/db/index.md":
            requests.append(("verify_citation", {"citation": f"db@{blob[:12]}"}))
    return requests


def restarted(clone, requests):
    command = [sys.executable, fresh_answers.__file__, clone.config]
    done = subprocess.run(command, input=json.dumps(requests), capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("kind", CLONES)
def test_a_reload_answers_as_a_restart_does(origin, monkeypatch, kind, seed):
    # Otherwise every file here counts as just written, and a missed change would be reloaded by luck.
    monkeypatch.setattr(probes, "_SETTLING_NS", 0)
    clone = cloned(origin, kind)
    changes = Changes(origin, clone, random.Random(f"{kind} {seed}"))
    runtime = clone.runtime()
    fresh_answers.answers(runtime, requests_about(origin))
    done = []
    for _ in range(STEPS):
        done.append(changes.one())
        runtime.reload()
        requests = requests_about(origin)
        running = fresh_answers.answers(runtime, requests)
        for request, answer, expected in zip(requests, running, restarted(clone, requests), strict=True):
            assert answer == expected, (done, request)
            assert "invented" not in answer.get("message", ""), (done, request)


@pytest.mark.parametrize("is_behind", [False, True])
@pytest.mark.parametrize("kind", CLONES)
def test_in_any_clone_what_was_just_cited_opens(origin, kind, is_behind):
    clone = cloned(origin, kind)
    clone.git("sparse-checkout", "disable")
    if is_behind:
        origin.commit({f"../{path}": text_of(path, 9) for path in ("runbooks/web.md", "runbooks/db/index.md")})
        clone.git("fetch")
    readings = [clone.read("db")]
    readings += [clone.read("db", file=path) for path in FILES if os.path.exists(clone.root / path)]
    assert [reading.get("error") for reading in readings] == [None] * 5

    for reading in readings[1:]:
        verified = clone.verify(reading["citation"])
        assert (verified["status"], verified["text"]) == ("current", reading["text"])
    assert clone.verify(readings[0]["citation"])["text"] == readings[0]["text"]


def test_after_unshallowing_an_old_file_citation_opens(origin):
    digest = origin.git("rev-parse", "HEAD~2:parts/stop.md")[:12]
    requests = [("verify_citation", {"citation": f"db?file=parts/stop.md@{digest}"})]
    clone = cloned(origin, "shallow")
    runtime = clone.runtime()
    assert fresh_answers.answers(runtime, requests)[0]["error"] == "history_unavailable"

    clone.git("fetch", "--unshallow")
    runtime.reload()

    assert fresh_answers.answers(runtime, requests)[0]["status"] == "superseded"

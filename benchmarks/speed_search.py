"""Search through the server: beside its peers, after a restart, for many teams, and at 50,000 runbooks.

Requests name a new client each time, so that the reply cache misses, except where a row says "repeated".
"""

import json
import random
import re
import shutil
import statistics
import tempfile
import time
from collections.abc import Callable
from functools import cache
from http.client import HTTPConnection
from pathlib import Path
from typing import NamedTuple

import corpus
import psutil
from harness import (
    GATEWAY,
    ROUNDS,
    VAULT,
    Stdio,
    first_answer,
    import_time,
    listening,
    medians,
    memory_megabytes,
    peak_megabytes,
    request,
    row,
    run_time,
    seconds,
    serving,
    vault_settings,
)
from releases import release_server
from search_quality import Case, plain_fts5, read_cases
from support import modern, tokens

TEAMS = 200
RUNBOOKS_IN_A_SERVICE = 25
MADE_UP_RUNBOOKS = 400
MADE_UP_QUERIES = 50
BUSY_PERCENT = 20
INCLUDE_BYTES = 1_900_000


class Sized(NamedTuple):
    """The figures for a catalog of one size, in seconds and megabytes."""

    first_read: float
    first_search_ever: float
    first_search: float
    search: float
    search_after_edit: float
    memory: float


def wait_until_idle(pid: int) -> None:
    """A server parses and indexes in the background after it starts."""
    process = psutil.Process(pid)
    while process.cpu_percent(interval=1) > BUSY_PERCENT:
        pass


def two_longest_words(query: str) -> str:
    words = re.findall("[a-z]+", query.lower())
    return " ".join(sorted(words, key=len)[-2:])


class SearchBenchmarks:
    def __init__(self, scratch: Path, runbooks: Path | None, queries: Path | None) -> None:
        """On the folder and queries given, else on made-up ones."""
        self.scratch = scratch
        self.kind = "real" if runbooks else "made-up"
        self.source = runbooks or corpus.catalog(scratch / "search-made-up", MADE_UP_RUNBOOKS) / "runbooks"
        if queries:
            self.cases = read_cases(queries)
        else:
            generator = random.Random(2)
            self.cases = []
            for _ in range(MADE_UP_QUERIES):
                also = [corpus.words(generator, 4) for _ in range(3)]
                self.cases.append(Case(corpus.words(generator, 8), also, expect=set()))
        self.queries = [case.query for case in self.cases]
        self.sized = cache(self._measure_size)

    def searches(self, server: Stdio, queries: list[str], tool: str, fresh: bool = True) -> Callable[[], float]:
        requests = [request(tool, {"query": query}, fresh) for query in queries]
        return server.round_trip(requests, len(requests))

    def catalog(self, size: int) -> Path:
        """Copies of the runbooks, each with a line of its own, so that no two share a parse."""
        folder = self.scratch / f"search-{size}"
        if not folder.exists():
            originals = sorted(self.source.rglob("*.md"))
            texts = [path.read_text() for path in originals]
            files = {}
            for number in range(size):
                name = originals[number % len(originals)].stem
                path = f"runbooks/service-{number // RUNBOOKS_IN_A_SERVICE}/{name}-{number}.md"
                files[path] = f"{texts[number % len(texts)]}\nCopy {number}.\n"
            corpus.repository(folder, files)
        return folder

    def peer(self) -> None:
        folder = self.scratch / "search-peer"
        shutil.copytree(self.source, folder / "runbooks", copy_function=shutil.copyfile)
        for command in (["init", "-q"], ["add", "."], ["commit", "-qm", "Add"]):
            corpus.git(folder, *command)
        name = f"{len(list(folder.rglob('*.md')))} {self.kind} runbooks"
        with Stdio(serving(folder)) as ours, Stdio(VAULT, vault_settings(folder)) as vault:
            last = ours.call("list_runbooks")["runbooks"][-1]
            time.sleep(10)

            def compare(kind: str, queries: list[str], fresh: bool) -> None:
                mine, theirs = medians(
                    ROUNDS,
                    self.searches(ours, queries, "search_runbooks", fresh),
                    self.searches(vault, queries, "search", fresh),
                )
                row(f"keyword search, {name}, {kind}", mine, "ms", "markdown-vault-mcp", theirs)

            compare("sentences", self.queries, fresh=True)
            # The peer requires every word, so it finds little for a sentence, and is quick about it.
            compare("two words", [two_longest_words(query) for query in self.queries], fresh=True)
            compare("repeated", self.queries, fresh=False)
            rephrased = []
            for case in self.cases:
                rephrased.append(request("search_runbooks", {"query": case.query, "also": case.also}, True))
            [with_also] = medians(ROUNDS, ours.round_trip(rephrased, len(rephrased)))
            row(f"keyword search, {name}, sentences with `also`", with_also, "ms")

        arguments = {"service": last["service"], "runbook": last["runbook"]}
        command = run_time(GATEWAY, "search", "--json", self.queries[0], cwd=folder)
        read, searched, imported = medians(
            ROUNDS, first_answer(serving(folder), "read_runbook", arguments), command, import_time
        )
        row(f"first read, {name}, 1 commit", read, "ms", "import", imported)
        row(f"`search`, {name}", searched, "ms", "import", imported)

    def restart(self) -> None:
        name = f"10,000 runbooks of {self.kind} text"
        figures = self.sized(10_000)
        row(f"first search ever, {name}", figures.first_search_ever, "ms", "first read", figures.first_read)
        row(f"first search after a restart, {name}", figures.first_search, "ms", "first read", figures.first_read)

        folder = self.catalog(10_000)
        bare = plain_fts5(folder / "runbooks")

        def bare_queries() -> float:
            return statistics.median(seconds(lambda query=query: bare(query, [])) for query in self.queries)

        with Stdio(serving(folder)) as server:
            server.call("search_runbooks", query=self.queries[0])
            wait_until_idle(server.process.pid)
            ours, theirs = medians(5, self.searches(server, self.queries, "search_runbooks"), bare_queries)
        row(f"keyword search, {name}, sentences", ours, "ms", "a bare FTS5 query", theirs)

    def beside_the_last_release(self) -> None:
        """A reading is more work, so only the searches that bring none are timed."""
        name = f"10,000 runbooks of {self.kind} text"
        self._beside_the_last_release(f"{self.kind} runbooks", self.source)
        ours, theirs = self._beside_the_last_release(name, self.catalog(10_000) / "runbooks")
        row(f"the index, {name}", ours, "MB", "0.2.0", theirs)

    def _beside_the_last_release(self, name: str, folder: Path) -> list[float]:
        """Gives the size of each one's index in megabytes. It is stored just as it lies in memory."""
        own, other = (Path(tempfile.mkdtemp(dir=self.scratch)) for _ in range(2))
        command = [GATEWAY, "serve", "--runbooks", folder]
        with Stdio(command, {"XDG_CACHE_HOME": str(own)}) as ours, release_server("0.2.0", folder, other) as theirs:
            queries = [query for query in self.queries if not ours.call("search_runbooks", query=query)["reading"]]
            theirs.call("search_runbooks", query=queries[0])
            for server in (ours, theirs):
                wait_until_idle(server.process.pid)
            times = medians(ROUNDS, *(self.searches(server, queries, "search_runbooks") for server in (ours, theirs)))
            row(f"a search without a reading, {name}", times[0], "ms", "0.2.0", times[1])
            memories = [memory_megabytes(server.process.pid) for server in (ours, theirs)]
            row(f"the server's memory, {name}", memories[0], "MB", "0.2.0", memories[1])
        return [sum(file.stat().st_size for file in cache.rglob("search/*")) / 2**20 for cache in (own, other)]

    def shared_include(self) -> None:
        generator = random.Random(3)
        script = "\n".join(corpus.words(generator, 12) for _ in range(30_000))[:INCLUDE_BYTES]

        def first_search(pages: int) -> Callable[[], float]:
            files = {f"runbooks/page-{number}.md": f'# Page {number}\n\n--8<-- "big.sh"\n' for number in range(pages)}
            folder = corpus.repository(self.scratch / f"include-{pages}", files | {"big.sh": script})

            def measure() -> float:
                no_cache = {"XDG_CACHE_HOME": tempfile.mkdtemp(dir=self.scratch)}
                return first_answer(serving(folder), "search_runbooks", {"query": "page"}, no_cache)()

            return measure

        many, few = medians(3, first_search(30), first_search(3))
        row("first search ever, one 1.9 MB include in 30 pages", many, "ms", "in 3 pages", few)

    def scale(self) -> None:
        small = self.sized(10_000)
        large = self.sized(50_000)
        names = Sized(
            "first read",
            "first search ever",
            "first search after a restart",
            "keyword search",
            "a saved edit is found",
            "peak memory",
        )
        for name, ours, fifth in zip(names, large, small, strict=True):
            row(f"{name}, 50,000 runbooks", ours, "MB" if name == names.memory else "ms", "10,000", fifth)

    def _measure_size(self, size: int) -> Sized:
        folder = self.catalog(size)
        own_cache = {"XDG_CACHE_HOME": tempfile.mkdtemp(dir=self.scratch)}
        page = min((folder / "runbooks/service-0").iterdir())
        first_read = first_answer(
            serving(folder), "read_runbook", {"service": "service-0", "runbook": page.stem}, own_cache
        )
        first_search = first_answer(serving(folder), "search_runbooks", {"query": self.queries[0]}, own_cache)
        first_search_ever = first_search()
        read, restarted = medians(3, first_read, first_search)

        with Stdio(serving(folder), own_cache) as server:

            def search_after_edit() -> float:
                word = f"edit{time.time_ns()}"
                wait_until_idle(server.process.pid)
                page.write_text(f"{page.read_text()}\n{word}\n")
                start = time.perf_counter()
                while not server.call("search_runbooks", query=word)["results"]:
                    time.sleep(0.02)
                return time.perf_counter() - start

            server.call("search_runbooks", query=self.queries[0])
            wait_until_idle(server.process.pid)
            [search] = medians(5, self.searches(server, self.queries, "search_runbooks"))
            [edited] = medians(3, search_after_edit)
            return Sized(read, first_search_ever, restarted, search, edited, peak_megabytes(server.process.pid))

    def teams(self) -> None:
        """Over HTTP. Each team reads a service of its own, and four that all of them share."""
        folder = self.catalog(TEAMS * RUNBOOKS_IN_A_SERVICE)
        teams = [f"team-{number}" for number in range(TEAMS)]
        access = [{"services": ["service-[0-3]"], "groups": teams}]
        access += [{"services": [f"service-{number}"], "groups": [team]} for number, team in enumerate(teams)]
        settings = {"auth": tokens(**{team: [team] for team in teams}), "access": access}
        (folder / "teams.yaml").write_text(json.dumps(settings))
        command = [GATEWAY, "serve", "--config", folder / "teams.yaml", "--http", "--port"]

        with listening(command, self.scratch / "log") as (port, pid):
            connection = HTTPConnection("127.0.0.1", port)

            def search(team: str, query: str) -> float:
                body, headers = modern("tools/call", {"name": "search_runbooks", "arguments": {"query": query}})
                body["params"]["_meta"]["io.modelcontextprotocol/clientInfo"] = {
                    "name": str(time.time_ns()),
                    "version": "1",
                }
                headers |= {"authorization": f"Bearer {team}", "content-type": "application/json"}
                start = time.perf_counter()
                connection.request("POST", "/mcp", json.dumps(body), headers)
                reply = connection.getresponse().read()
                assert b'"isError":false' in reply, reply
                return time.perf_counter() - start

            search(teams[0], self.queries[0])
            wait_until_idle(pid)
            # It has been idle for longer than the server keeps a connection.
            connection.close()
            for query in self.queries:
                search(teams[0], query)
            memory_of_one = memory_megabytes(pid)
            firsts = []
            warm = []
            for number, team in enumerate(teams[1:]):
                query = self.queries[number % len(self.queries)]
                firsts.append(search(team, query))
                warm.append(search(team, query))
            name = "200 teams on 5,000 runbooks"
            row(f"{name}: a team's first search", statistics.median(firsts), "ms", "warm", statistics.median(warm))
            row(f"{name}: memory", memory_megabytes(pid), "MB", "one team", memory_of_one)


def run(bench) -> None:
    benchmarks = SearchBenchmarks(bench.scratch, bench.runbooks, bench.queries)
    benchmarks.peer()
    benchmarks.restart()
    benchmarks.beside_the_last_release()
    benchmarks.shared_include()
    benchmarks.teams()
    benchmarks.scale()

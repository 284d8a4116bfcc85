"""The whole errand, from a query to the steps: a scripted assistant's calls, and the characters that it has to read.

It runs through this gateway, through the last release, and with grep and cat in the folder. No script looks at what it
is given, so none makes the second try that a model would make after a wrong page.
"""

import json
import random
import re
import shlex
import statistics
import subprocess
import tempfile
from pathlib import Path
from typing import Any, NamedTuple

import corpus
from harness import GATEWAY, Stdio, request
from releases import release_server
from search_quality import Case, read_cases

from runbook_gateway.search.words import STOP_WORDS

MADE_UP_RUNBOOKS = 400
MADE_UP_QUERIES = 50
# A longer page is read by the hit's section, where the hit says how long it is.
WHOLE_PAGE_CHARS = 4000
# grep has no stemmer, so a word is looked for by its first letters.
STEM_CHARS = 6
LINES_LISTED = 5


class Errand(NamedTuple):
    replies: list[str]
    # The file that it ends in, and the text of it that was read.
    path: str = ""
    text: str = ""


def through_gateway(server: Stdio, case: Case) -> Errand:
    """Searches, reads the first hit unless its reading came along, and reads on for as long as there is a cursor."""
    replies = []

    def call(tool: str, **arguments: Any) -> Any:
        reply = json.loads(server.exchange(request(tool, arguments, True)))["result"]["content"][0]["text"]
        replies.append(reply)
        return json.loads(reply)

    found = call("search_runbooks", query=case.query, also=case.also)
    if not found["results"]:
        return Errand(replies)
    hit = found["results"][0]
    page = {"service": hit["service"], "runbook": hit["runbook"]}
    # The last release does not say how long a page is, so it is read whole, as assistants were seen to do.
    section = hit["section"] if hit.get("chars", 0) > WHOLE_PAGE_CHARS else None
    reading = found.get("reading") or call("read_runbook", **page, section=section)
    text = reading["text"]
    while reading["next_cursor"]:
        reading = call("read_runbook", **page, cursor=reading["next_cursor"])
        text += reading["text"]
    return Errand(replies, hit["path"], text)


def with_grep(folder: Path, case: Case) -> Errand:
    """Looks for a pasted line by its longest phrase, and else for the files with most of the words. Prints the best."""
    replies = []

    def run(command: str) -> list[str]:
        replies.append(subprocess.run(command, shell=True, cwd=folder, capture_output=True, text=True).stdout)
        return replies[-1].splitlines()

    paths = []
    if case.line:
        phrase = max(re.findall(r"[A-Za-z]+(?: [A-Za-z]+)*", case.query.splitlines()[-1]), key=len)
        lines = run(f"grep -rniF --include='*.md*' {shlex.quote(phrase)} . | sort | head -{LINES_LISTED}")
        paths = [line.partition(":")[0] for line in lines]
    if not paths:
        words = re.findall("[a-z]{3,}", " ".join([case.query, *case.also]).lower())
        stems = " ".join(word[:STEM_CHARS] for word in words if word not in STOP_WORDS)
        # A word counts once if it is in the text, once more in a heading, and twice more in the file's name.
        in_text = "grep -rli --include='*.md*' -e $word .; grep -rli --include='*.md*' -e \"^#.*$word\" ."
        in_name = 'find . -type f -iname "*$word*.md*" -print -print'
        ranking = f"sort | uniq -c | sort -rn | head -{LINES_LISTED}"
        lines = run(f"for word in {stems}; do {in_text}; {in_name}; done | {ranking}")
        paths = [line.split(maxsplit=1)[1] for line in lines]
    if not paths:
        return Errand(replies)
    run(f"cat {shlex.quote(paths[0])}")
    return Errand(replies, paths[0], replies[-1])


def figures(cases: list[Case], errands: list[Errand]) -> dict[str, float]:
    is_right = []
    shows_line = []
    for case, errand in zip(cases, errands, strict=True):
        is_right.append(any(f"/{errand.path}".endswith(f"/{path}") for path in case.expect))
        if case.line:
            shows_line.append(case.line in errand.text)
    measured = {
        "calls": statistics.fmean(len(errand.replies) for errand in errands),
        "characters read": statistics.fmean(sum(map(len, errand.replies)) for errand in errands),
        "share that ends in the right runbook": statistics.fmean(is_right),
    }
    if shows_line:
        measured["share that shows the error's line"] = statistics.fmean(shows_line)
    return measured


def made_up_cases() -> list[Case]:
    """Each asks for one runbook by words of its text, and gives words of its title as rephrasings."""
    generator = random.Random(4)
    cases = []
    for number in generator.sample(range(MADE_UP_RUNBOOKS), MADE_UP_QUERIES):
        title, _, body = corpus.runbook(number).partition("\n# ")[2].partition("\n")
        query = " ".join(generator.sample(re.findall("[a-z]+", body), 6))
        also = [" ".join(generator.sample(title.split(), 2)) for _ in range(3)]
        cases.append(Case(query, also, {corpus.path_of(number).removeprefix("runbooks/")}))
    return cases


def as_figure(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.2f}"


def run(bench) -> None:
    if bench.runbooks and bench.queries:
        kind = "real"
        folder = bench.runbooks
        cases = [case for case in read_cases(bench.queries) if case.expect]
    else:
        kind = "made-up"
        folder = corpus.catalog(bench.scratch / "errand", MADE_UP_RUNBOOKS) / "runbooks"
        cases = made_up_cases()

    with Stdio([GATEWAY, "serve", "--runbooks", folder]) as server:
        ours = figures(cases, [through_gateway(server, case) for case in cases])
    with release_server("0.2.0", folder, Path(tempfile.mkdtemp(dir=bench.scratch))) as server:
        peers = {"0.2.0": figures(cases, [through_gateway(server, case) for case in cases])}
    peers["grep and cat"] = figures(cases, [with_grep(folder, case) for case in cases])

    for name, value in ours.items():
        for peer, theirs in peers.items():
            work = f"from a query to the steps, {len(cases)} {kind} queries: {name}"
            ratio = f"{value / theirs[name]:.2f}" if theirs[name] else ""
            print(f"| {work} | {as_figure(value)} | {peer}: {as_figure(theirs[name])} | {ratio} |", flush=True)

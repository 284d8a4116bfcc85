"""Alerts and commands: the size of replies, and the time of look-ups."""

import json
import random
import statistics

import corpus
from harness import Stdio, medians, request, row, seconds, serving

NOTIFICATION_BYTES = 64 * 1024
ALERTS_ON_PAGE = 100
MANY_NAMES = 10_000
ROUNDS = 5
CALLS = 100


def one_page() -> str:
    """All alerts on one page, under 300 headings."""
    generator = random.Random(0)
    parts = ["# Alerts"]
    for number in range(ALERTS_ON_PAGE):
        parts += [f"## StoreFailing{number}", corpus.words(generator, 20)]
        parts += ["### Check", f"```sh\nkubectl -n <namespace> logs <pod> --tail={number}\n```"]
        parts += ["### Fix", corpus.words(generator, 30)]
    return "\n\n".join(parts) + "\n"


def size_beyond_text(result: dict, text: str) -> int:
    return len(json.dumps(result, separators=(",", ":"))) - len(json.dumps(text))


def reply_sizes(server: Stdio) -> None:
    readings = []
    answers = []
    for number in range(ALERTS_ON_PAGE):
        reading = server.call("read_runbook", service="alerts", section=f"storefailing{number}")
        readings.append(size_beyond_text(reading, reading["text"]))
        answer = server.call("find_runbook_for_alert", alert=f"StoreFailing{number}")
        answers.append(size_beyond_text(answer, answer["reading"]["text"]))
    row("a section's reading beyond its text, on a page of 300 headings", statistics.median(readings), "characters")
    row("an alert's answer beyond its text, on that page", statistics.median(answers), "characters")


def instance(number: int) -> dict:
    labels = {"alertname": "Alert7", "instance": f"10.0.{number}.1:9100", "job": "node", "severity": "critical"}
    return {
        "status": "firing",
        "labels": labels,
        "annotations": {"description": f"The disk of node {number} is 95% full.", "summary": "A disk is filling up."},
        "startsAt": "2026-01-01T00:00:00Z",
        "endsAt": "0001-01-01T00:00:00Z",
        "generatorURL": "http://prometheus.example.com/graph?g0.expr=disk_used+%3E+0.9&g0.tab=1",
        "fingerprint": f"{number:016x}",
    }


def as_webhook(alerts: list[dict]) -> str:
    return json.dumps({"version": "4", "status": "firing", "alerts": alerts}, separators=(",", ":"))


def as_text(alerts: list[dict]) -> str:
    lines = []
    for alert in alerts:
        for part in ("labels", "annotations"):
            lines += [f"{part.capitalize()}:", *(f" - {name} = {value}" for name, value in alert[part].items())]
        lines.append(f"Source: {alert['generatorURL']}")
    return "\n".join(lines)


def largest(write) -> str:
    alerts = []
    while len(write(alerts)) <= NOTIFICATION_BYTES:
        alerts.append(instance(len(alerts)))
    return write(alerts[:-1])


def lookups(server: Stdio) -> None:
    alerts = ["Alert7", "[FIRING:1] Alert7 (node critical)", largest(as_webhook), largest(as_text)]
    requests = [request("find_runbook_for_alert", {"alert": alert}, fresh=True) for alert in alerts]
    by_name, by_title, by_webhook, by_text = medians(ROUNDS, *(server.round_trip([each], CALLS) for each in requests))
    row("an alert by its name, not cached", by_name, "ms")
    row("an alert from its title", by_title, "ms", "by name", by_name)
    row("an alert from a 64 KiB webhook", by_webhook, "ms", "by name", by_name)
    row("an alert from 64 KiB of text", by_text, "ms", "by name", by_name)


def unknown_text(generator: random.Random, name: str) -> str:
    """A team's own mail of 64 KiB, with logs around the alert's name."""
    lines = []
    while sum(map(len, lines)) < NOTIFICATION_BYTES - 400:
        number = len(lines)
        lines.append(
            f"2026-01-01T00:{number % 60:02}:00Z web-{number} store {corpus.words(generator, 9)} id={number}\n"
        )
    lines.insert(len(lines) // 2, f"The check {name} needs your attention.\n")
    return "".join(lines)


def among_many_names(bench) -> None:
    generator = random.Random(0)
    names = [f"Store{corpus.words(generator, 1).title()}Failing{number}" for number in range(MANY_NAMES)]
    files = {
        f"runbooks/service-{number // 20}/{name}.md": f"# {name}\n\n{corpus.words(generator, 40)}\n"
        for number, name in enumerate(names)
    }
    # The alert that is looked up has a runbook of the usual length, as in the rows above.
    files[f"runbooks/service-0/{names[7]}.md"] = corpus.runbook(7)
    folder = corpus.repository(bench.scratch / "many-alerts", files)
    alerts = [names[7], unknown_text(generator, names[7]), unknown_text(generator, "FanStopped")]
    by_name, found, missed = (request("find_runbook_for_alert", {"alert": alert}, fresh=True) for alert in alerts)
    with Stdio(serving(folder)) as server:
        # The search index is built first, so that it does not run beside what is timed.
        server.call("search_runbooks", query="store")
        assert server.call("find_runbook_for_alert", alert=alerts[1])["reading"]["runbook"] == names[7]

        def miss() -> float:
            return statistics.median(seconds(lambda: missing(server, missed)) for _ in range(CALLS))

        times = medians(ROUNDS, server.round_trip([by_name], CALLS), server.round_trip([found], CALLS), miss)
    row("an alert in 64 KiB of unknown text, among 10,000 names", times[1], "ms", "by name", times[0])
    row("a miss in such a text, with its candidates", times[2], "ms", "by name", times[0])


def missing(server: Stdio, template: str) -> None:
    """Asks for what must be a miss, which `Stdio.exchange` would take for a failure."""
    server.process.stdin.write(template.replace("@N@", "0").encode() + b"\n")
    server.process.stdin.flush()
    assert b"no_runbook_for_alert" in server.process.stdout.readline()


def command_check(server: Stdio) -> None:
    citation = server.call("find_runbook_for_alert", alert="StoreFailing7")["reading"]["citation"]
    arguments = {"citation": citation, "command": "kubectl -n shop logs web-1 --tail=7"}
    assert server.call("verify_citation", **arguments)["command_found"]
    [time] = medians(ROUNDS, server.round_trip([request("verify_citation", arguments, fresh=True)], CALLS // 10))
    row("verifying a command, on a page of 300 headings", time, "ms")


def run(bench) -> None:
    files = {corpus.path_of(number): corpus.runbook(number) for number in range(400)}
    folder = corpus.repository(bench.scratch / "alerts", files | {"runbooks/alerts.md": one_page()})
    corpus.git(folder, "remote", "add", "origin", "https://github.com/example/operations.git")
    with Stdio(serving(folder)) as server:
        server.call("read_runbook", **corpus.arguments_for(7))
        first = seconds(lambda: server.call("find_runbook_for_alert", alert="StoreFailing0"))
        row("the first alert found by its heading, among 400 runbooks", first, "ms")
        reply_sizes(server)
        lookups(server)
        command_check(server)
    among_many_names(bench)

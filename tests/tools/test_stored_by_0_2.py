"""What version 0.2.0 gave and stored, for the runbooks in files.json, opens whole."""

import json
import sqlite3
from contextlib import closing

import pytest
from support import PROJECT, use

STORED = PROJECT / "tests/stored/0.2.0"
FILES = json.loads((STORED / "files.json").read_text())
CITATIONS = json.loads((STORED / "citations.json").read_text())
# A generator changes which headings a page has today, but not what an earlier citation names.
GENERATORS = [None, "mkdocs", "jekyll", "hugo", "sphinx", "vitepress", "docusaurus"]


@pytest.fixture
def stored(repo):
    repo.commit(FILES)
    return repo


@pytest.mark.parametrize("generator", GENERATORS)
def test_its_citations_name_the_same_words_now_and_after_an_edit(stored, generator):
    stored.configure(sources=[{"path": "runbooks", "generator": generator}])
    assert {citation: stored.verify(citation).get("text") for citation in CITATIONS} == CITATIONS

    stored.commit({path: f"{text}\nLater.\n" for path, text in FILES.items()})
    assert {citation: stored.verify(citation).get("text") for citation in CITATIONS} == CITATIONS


def holds(shown, stored):
    """A later version may add keys."""
    if isinstance(stored, dict):
        return all(key in shown and holds(shown[key], value) for key, value in stored.items())
    if isinstance(stored, list):
        return len(shown) == len(stored) and all(map(holds, shown, stored))
    return shown == stored


@pytest.mark.anyio
async def test_its_incidents_open_whole_and_go_on(stored):
    stored.configure(incidents={})
    with closing(sqlite3.connect(stored.root / "incidents.db")) as database:
        database.executescript((STORED / "incidents.sql").read_text())
    resolved, ongoing = json.loads((STORED / "incidents.json").read_text())

    async with stored.stdio() as client:
        for incident in (resolved, ongoing):
            assert holds(await use(client, "get_incident", incident_id=incident["incident_id"]), incident)
        ended = await use(client, "resolve_incident", incident_id=ongoing["incident_id"], summary="Over.")

    assert ended["status"] == "RESOLVED"
    assert "poolctl restart orders --wait" in stored.cli("incident", "export", resolved["incident_id"]).stdout


def test_its_usage_log_is_reported(stored):
    report = json.loads(stored.cli("report", "--usage", STORED / "usage.jsonl", "--format", "json").stdout)

    assert (report["usage"]["lookups"], report["usage"]["skipped_lines"]) == (7, 0)
    assert {miss["text"] for miss in report["missed"]} == {"KafkaLag", "zookeeper quorum", "kafka"}
    assert {row["id"]: row["reads"] for row in report["runbooks"]}["db"] == 1

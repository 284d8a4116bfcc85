import pytest
from support import ask, page, until

FILES = {
    "db/PostgresDiskFull.md": page(
        "Storage", "## Meaning\n\nIt is full.\n\n## Fix\n\nRaise max_wal_size, then grow the volume."
    ),
    "tls.md": page("Certificate expiry", "Renew it when you see `x509: certificate has expired`."),
    "café.md": page("Réseau", "Le périphérique est tombé."),
    "zh.md": page("数据库", "如果磁盘空间不足，请清理日志。"),
    "old.md": page("Certificate expiry", status="retired"),
    "draft.md": page("Queue backlog", status="draft"),
}


def search(folder, query, **arguments):
    return folder.ask("search_runbooks", query=query, **arguments)


@pytest.mark.parametrize(
    "query, service",
    [
        ("why has the certificate of my site expired?", "tls"),
        ('level=error msg="x509: certificate has expired" (NEAR AND *', "tls"),
        ("certifcate", "tls"),
        ("postgres dsik full", "db"),
        ("PostgresDiskFull", "db"),
        ("MaxWalSize", "db"),
        ("peripherique", "café"),
        ("磁盘空间", "zh"),
        ("志", "zh"),
    ],
)
def test_queries_as_people_type_them(folder, query, service):
    result = search(folder.write(FILES), query)
    assert (result["results"][0]["service"], result["mode"]) == (service, "keyword")
    assert "old" not in [hit["service"] for hit in result["results"]]


def test_one_hit_for_each_runbook_at_its_best_section(folder):
    [hit] = search(folder.write(FILES), "grow the volume")["results"]
    assert (hit["section"], hit["match"]) == ("fix", "strong")
    assert hit["citation"] == folder.read("db", section="fix")["citation"]
    assert folder.verify(hit["citation"], hit["snippet"])["quote_found"]


def test_a_snippet_shows_the_words_deep_in_a_long_section(folder):
    folder.write({"a.md": page("A", "filler " * 500 + "the kraken wakes " + "filler " * 500)})
    snippet = search(folder, "kraken")["results"][0]["snippet"]
    assert "kraken" in snippet and len(snippet) < 250


def test_a_poor_fit_and_no_fit_are_said_in_words(folder):
    result = search(folder.write(FILES), "kafka broker partition volume rebalancing")
    assert {hit["match"] for hit in result["results"]} == {"weak"} and "No runbook fits well" in result["warnings"][0]
    for query in ("zebra", "?!"):
        assert search(folder, query)["results"] == [] and "No runbook matches" in search(folder, query)["warnings"][0]
    assert search(folder.write({"bad.md": ""}), "backlog")["warnings"] == [
        "draft is marked draft.",
        "Not searched, because invalid: bad.",
    ]


def test_service_and_limit(folder):
    folder.write({f"{service}/{n}.md": page("Disk") for service in "ab" for n in range(40)})
    assert [hit["service"] for hit in search(folder, "disk", service="b", limit=3)["results"]] == ["b"] * 3
    assert search(folder, "disk", service="c")["error"] == "unknown_service"
    assert (
        search(folder, "disk", limit=0)["error"] == search(folder, "disk", limit=True)["error"] == "invalid_arguments"
    )


def test_an_updated_index_equals_a_fresh_one(folder):
    runtime = folder.write(FILES).runtime()
    ask(runtime.snapshot.view(), "search_runbooks", query="x")
    folder.write({"tls.md": page("Keys", "Rotate the volume key."), "zh.md": None})
    runtime.reloader.reload()
    for query in ("certifcate", "volume", "磁盘"):
        assert ask(runtime.snapshot.view(), "search_runbooks", query=query) == search(folder, query)


def test_a_model_that_cannot_be_used_leaves_keywords(folder):
    pytest.importorskip("onnxruntime")
    folder.write(FILES).configure(search={"semantic": True, "model": "runbooks"})
    result = folder.cli("search", "certificate", "--json")
    assert '"mode": "keyword"' in result.stdout and "cannot be used" in result.stderr


@pytest.mark.integration
@pytest.mark.extras
def test_semantic_search_finds_by_meaning_and_caches_its_vectors(folder, live, monkeypatch):
    from runbook_gateway.search.semantic import Embedder

    query = "browsers warn that our HTTPS site is insecure"
    assert "tls" not in [hit["service"] for hit in search(folder.write(FILES), query)["results"]]
    folder.configure(search={"semantic": True})
    assert search(folder, query)["mode"] == "keyword"
    result = folder.cli("search", query)
    assert result.stdout.startswith("tls@") and "Building vectors" in result.stderr

    embedded, embed = [], Embedder.embed
    monkeypatch.setattr(Embedder, "embed", lambda self, text: embedded.append(text) or embed(self, text))
    running = live(folder)
    until(lambda: running("search_runbooks", query=query)["mode"] == "hybrid")
    assert embedded == [query]

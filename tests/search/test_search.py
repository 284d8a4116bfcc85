"""What a search finds, and what it says of each hit."""

import json

import pytest
from support import FORGE_TOKEN, page, use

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
ALERTS = {
    "DiskFull": "The data volume has no free space left, so writes fail.",
    "CacheCold": "The cache was flushed, and its hit rate is low.",
    "QueueStuck": "Consumers stopped, and the backlog of messages grows.",
    "ReplicaLag": "The standby database is behind the primary.",
    "CertificateExpiring": "The certificate of the load balancer runs out within a week.",
    "ClockSkew": "The time on a node differs from that on the others.",
    "MemoryPressure": "The kernel kills processes on a node.",
    "LoginErrors": "Users cannot sign in, as the identity provider refuses them.",
    "BackupMissing": "No snapshot was written last night.",
    "DnsTimeouts": "Lookups of internal names are slow or get no answer.",
}

WORDS = ["maximum", "size", "replica", "snapshot"]


def search(folder, query, **arguments):
    return folder.ask("search_runbooks", query=query, **arguments)


def services(result):
    return [hit["service"] for hit in result["results"]]


def matches(result):
    return [hit["match"] for hit in result["results"]]


def alert_pages(count=None):
    return {f"{name}.md": page(name, meaning) for name, meaning in list(ALERTS.items())[:count]}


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
        ("磁", "zh"),
        ("when you", "tls"),
    ],
)
def test_queries_as_people_type_them(folder, query, service):
    result = search(folder.write(FILES), query)
    assert services(result)[0] == service
    assert result["mode"] == "keyword"


def test_a_retired_runbook_is_not_found(folder):
    assert services(search(folder.write(FILES), "certificate expiry")) == ["tls"]


def test_one_hit_for_each_runbook_at_its_best_section(folder):
    [hit] = search(folder.write(FILES), "grow the volume")["results"]
    assert hit["section"] == "fix"
    assert hit["match"] == "strong"
    assert hit["citation"] == folder.read("db", section="fix")["citation"]
    assert folder.verify(hit["citation"], hit["snippet"])["quote_found"]


def test_a_match_of_the_name_alone_points_at_the_top(folder):
    [hit] = search(folder.write(FILES), "postgres")["results"]
    assert hit["section"] == "storage"
    assert hit["snippet"] == "It is full."


def test_neighbouring_words_count_for_more(folder):
    folder.write({"a.md": page("A", "Full backup, slow disk."), "b.md": page("B", "Disk full, slow backup.")})
    assert services(search(folder, "disk full")) == ["b", "a"]


@pytest.mark.parametrize("query, title", [("crashloop", "Crash looping"), ("file system", "Filesystem")])
def test_a_compound_is_found_joined_or_apart(folder, query, title):
    assert services(search(folder.write({"a.md": page(title)}), query)) == ["a"]


def test_a_sentence_deep_in_a_long_page_beats_a_short_page_with_the_words_apart(folder):
    filler = "\n\n".join(f"Setting {number} takes effect after a restart of the node." for number in range(300))
    apart = "\n\n".join(f"{word.title()}s come up here. " + "Ask the owner of the cluster. " * 5 for word in WORDS)
    detail = "The maximum size of a replica snapshot is 40 GB."
    folder.write({"reference.md": page("Reference", f"{filler}\n\n{detail}\n\n{filler}"), "a.md": page("A", apart)})
    result = search(folder, "what is the maximum size of a replica snapshot?")
    assert services(result) == ["reference", "a"]
    assert detail in result["results"][0]["snippet"]


def test_a_hit_never_points_at_a_table_of_contents(folder):
    contents = "\n".join(f"- [{title}](#x)" for title in ("Drain a node", "Drain a node by force", "Drain a node pool"))
    folder.write({"a.md": page("A", f"## Contents\n\n{contents}\n\n## Nodes\n\nTo drain one, cordon it first.")})
    assert search(folder, "drain a node")["results"][0]["section"] == "nodes"


@pytest.mark.parametrize("pointer", ["This has moved to [Renewing](tls.md).", "- [Renewing](tls.md)\n" * 3])
def test_a_page_that_only_points_elsewhere_comes_after_the_real_one(folder, pointer):
    steps = "Once the certificate has expired, order a new one. Then load it on each host, and check it."
    folder.write({"old.md": page("Certificate expired", pointer), "tls.md": page("Renew a certificate", steps)})
    result = search(folder, "certificate expired")
    assert services(result) == ["tls", "old"]


def test_a_snippet_shows_the_words_deep_in_a_long_section(folder):
    folder.write({"a.md": page("A", "filler " * 500 + "the kraken wakes " + "filler " * 500)})
    snippet = search(folder, "kraken")["results"][0]["snippet"]
    assert "kraken" in snippet
    assert len(snippet) < 250


@pytest.mark.parametrize(
    "text, summary",
    [
        (page("Kraken", "Other words.", summary="When it wakes."), "When it wakes."),
        (page("Kraken", "## Meaning\n\nIt has\nwoken.\n\nRun."), "It has woken."),
        ("Kraken\n======\nIt has woken.\n", "It has woken."),
        (page("Kraken", "<!-- a\n\nnote -->\n\n![](a.png)\n\n| a |\n|---|\n\n```\na\n\nb\n```\n\nAwake."), "Awake."),
        (page("Kraken", "- [Fix](#fix)\n\n## Fix\n\nSee [the chart](https://example.com/a)."), "See the chart."),
        (page("Kraken", "word " * 100), "word " * 39 + "…"),
        (page("Kraken", "```\nrun\n```"), "Kraken"),
    ],
)
def test_a_summary_is_the_runbooks_own_or_its_opening_words(folder, text, summary):
    assert search(folder.write({"a.md": text}), "kraken")["results"][0]["summary"] == summary


def test_a_summary_and_a_snippet_from_an_include_have_its_citation(repo):
    repo.commit({"a.md": page("A", '--8<-- "shared.md"'), "../shared.md": "The kraken has woken.\n"})
    [hit] = search(repo, "kraken")["results"]
    [included] = repo.read("a")["includes"]
    assert hit["summary"] == hit["snippet"] == "The kraken has woken."
    assert hit["summary_citation"] == hit["snippet_citation"] == included["citation"]
    assert repo.verify(hit["snippet_citation"], hit["snippet"])["quote_found"]
    assert f"from {included['citation']}" in repo.cli("search", "kraken").stdout


@pytest.mark.parametrize(
    ("query", "words", "file"),
    [("feed", "Feed it.", None), ("kraken", "The kraken has woken.", "outer.md"), ("harpoon", "harpoon", "inner.sh")],
)
def test_a_snippet_is_from_one_file_and_names_it(repo, query, words, file):
    repo.commit(
        {
            "a.md": page("A", 'Feed it.\n\n--8<-- "outer.md"'),
            "../outer.md": 'The kraken has woken.\n\n--8<-- "inner.sh"\n',
            "../inner.sh": "harpoon\n",
        }
    )
    [hit] = search(repo, query)["results"]
    cited = repo.read("a", file=file)
    assert words in hit["snippet"]
    assert hit["snippet"] in " ".join(cited["text"].split())
    assert hit.get("snippet_citation") == (cited["citation"] if file else None)
    assert "summary_citation" not in hit


def test_an_included_script_is_not_a_summary(repo):
    repo.commit({"a.md": page("Kraken", '--8<-- "wake.sh"'), "../wake.sh": "wake the kraken\n"})
    assert search(repo, "kraken")["results"][0]["summary"] == "Kraken"


def test_a_masked_credential_in_a_summary_is_explained(folder):
    folder.write({"a.md": page("A", f"Use {FORGE_TOKEN} here.\n\n## Fix\n\nWake the kraken.")})
    assert "masked" in search(folder, "kraken squid octopus")["warnings"][-1]
    opened = search(folder, "kraken")
    assert "masked" in opened["reading"]["warnings"][0]
    assert FORGE_TOKEN not in json.dumps(opened)


def test_missing_words_are_those_of_the_query_as_typed(folder):
    result = search(folder.write(FILES), "the Kafka certifcate is expiring on volumes", also=["zookeeper"])
    assert result["missing_words"] == ["kafka", "certifcate"]


def test_a_word_of_another_service_is_not_missing(folder):
    assert search(folder.write(FILES), "certificate volume", service="db")["missing_words"] == []


@pytest.mark.parametrize(
    "also",
    [["certificate expiry"], "certificate expiry", '["certificate expiry", "TLS"]', ["", None, "certificate"]],
)
def test_a_rephrasing_finds_what_the_query_alone_does_not(folder, also):
    folder.write(FILES)
    assert services(search(folder, "browsers warn visitors")) == []
    assert services(search(folder, "browsers warn visitors", also=also)) == ["tls"]


@pytest.mark.parametrize("also", ["[FIRING] certificate", "[" * 5000 + " certificate", '{"certificate": 1}'])
def test_text_that_only_looks_like_a_list_is_one_rephrasing(folder, also):
    assert services(search(folder.write(FILES), "?", also=also)) == ["tls"]


@pytest.mark.parametrize("also", [["a"] * 6, json.dumps(["a"] * 6), [1], {"a": "b"}, ["a" * 10_001]])
def test_other_rephrasings_are_refused_by_name(folder, also):
    refusal = search(folder.write(FILES), "disk", also=also)
    assert refusal["error"] == "invalid_arguments"
    assert refusal["message"].startswith("'also'")


def test_a_wrong_rephrasing_does_not_sink_the_query(folder):
    result = search(folder.write(alert_pages()), "writes fail with no space", also=["cache cold"])
    assert services(result)[0] == "diskfull"


def test_a_lone_rephrasing_beats_a_chance_word_of_the_query(folder):
    result = search(folder.write(alert_pages()), "browsers warned visitors all night", also=["certificate expiring"])
    assert services(result)[0] == "certificateexpiring"


@pytest.mark.parametrize("count", [1, 2, 3, 10])
def test_strong_means_the_same_in_a_tiny_catalog(folder, count):
    folder.write(alert_pages(count))
    assert matches(search(folder, "the disk is full and writes fail"))[0] == "strong"
    assert "strong" not in matches(search(folder, "kafka broker rebalancing makes writes time out"))


def test_a_tie_between_different_runbooks_is_only_possible(folder):
    folder.write({"a.md": page("Disk full", "Grow the volume."), "b.md": page("Disk full", "Delete old logs.")})
    result = search(folder, "disk full")
    assert matches(result) == ["possible", "possible"]
    assert result["warnings"][0].startswith("No runbook is a clear match")


def test_copies_of_a_page_are_not_its_rivals(folder):
    copies = {f"team{number}/disk.md": page("Disk full", "Grow the volume.") for number in range(30)}
    result = search(folder.write(copies), "disk full", limit=2)
    assert services(result) == ["team0", "team1"]
    assert matches(result) == ["strong", "possible"]


def test_the_same_steps_under_another_title_are_no_copy(folder):
    folder.write({f"{name}.md": f"---\ntitle: {name} disk full\n---\nAsk the owner.\n" for name in ("web", "db")})
    assert matches(search(folder, "disk full")) == ["possible", "possible"]


def test_one_page_of_many_alerts(folder):
    sections = [f"## {name}\n\n### Meaning\n\n{text}\n\n### Fix\n\nAsk the owner." for name, text in ALERTS.items()]
    folder.write({"alerts.md": page("Alerts", "\n\n".join(sections))})
    [named] = search(folder, "memory pressure")["results"]
    assert named["section"] == "memorypressure"
    assert named["match"] == "strong"
    assert search(folder, "queue stuck: ask the owner")["results"][0]["section"] == "fix-2"
    # Each of these words is on the page, under a different alert.
    assert matches(search(folder, "slow kernel snapshot messages week provider")) != ["strong"]


def test_alerts_on_one_long_page_are_each_others_rivals(folder):
    others = [f"## Alert{number}\n\nAsk the owner." for number in range(40)]
    sections = ["## WebDiskFull\n\nDelete old logs.", *others, "## DatabaseDiskFull\n\nGrow the volume."]
    folder.write({"alerts.md": page("Pager handbook", "\n\n".join(sections))})
    assert matches(search(folder, "disk full")) == ["possible"]
    assert matches(search(folder, "database disk full")) == ["strong"]
    assert matches(search(folder, "pager handbook")) == ["strong"]


@pytest.mark.parametrize("count", [1, 2])
def test_a_title_counts_even_when_every_runbook_has_it(folder, count):
    folder.write({f"{number}.md": page("Disk full", f"Step {number}.") for number in range(count)})
    assert matches(search(folder, "the disk of our mail server seems full"))[0] != "weak"


def test_a_poor_fit_is_said_in_words(folder):
    result = search(folder.write(FILES), "kafka broker partition volume rebalancing")
    assert matches(result) == ["weak"]
    assert result["warnings"][0].startswith("No runbook fits well")


@pytest.mark.parametrize("query", ["zebra", "?!"])
def test_no_fit_is_said_in_words(folder, query):
    result = search(folder.write(FILES), query)
    assert result["results"] == []
    assert result["warnings"][0].startswith("No runbook matches")


def test_rephrasings_are_asked_for_only_once(folder):
    assert "`also`" in search(folder.write(FILES), "zebra")["warnings"][0]
    assert "`also`" not in search(folder, "zebra", also="horse")["warnings"][0]


def test_a_draft_is_named_once(folder):
    assert search(folder.write(FILES), "backlog of kafka zebras")["warnings"][-1] == "draft is marked draft."
    opened = search(folder, "backlog")
    assert opened["warnings"] == []
    assert "draft" in opened["reading"]["warnings"][0]


@pytest.mark.parametrize(
    "query, is_named",
    [
        ("kafka lag", True),
        ("consumers are rebalancing", True),
        ("certificate expiry", False),
        ("the office printer is offline", False),
    ],
)
def test_an_invalid_runbook_is_named_only_where_it_may_be_the_answer(folder, query, is_named):
    folder.write(FILES | {"kafka-lag.md": "---\nstatus: active\nstatus: draft\n---\nConsumers keep rebalancing.\n"})
    warnings = search(folder, query)["warnings"]
    assert ("Not searched, because invalid: kafka-lag." in warnings) == is_named
    assert any("Name those that were not searched" in warning for warning in warnings) == is_named


def test_a_text_that_cannot_be_read_is_named_unless_another_runbook_is_the_answer(folder):
    folder.write(FILES | {"latin.md": "# Caf\xe9".encode("latin-1")})
    assert search(folder, "printer offline")["warnings"][-1] == "Not searched, because invalid: latin."
    assert search(folder, "certificate expiry")["warnings"] == []


def test_pages_in_other_formats_are_named_likeliest_first(folder):
    folder.write(FILES | {f"{name}.rst": "Text" for name in [*"abcdef", "zebra-crossing"]})
    warning = search(folder, "the zebra is loose")["warnings"][-1]
    assert warning.startswith("Not searched, because their format is not read: zebra-crossing, a, b, c, d and 2 more.")


def test_service_and_limit(folder):
    folder.write({f"{service}/{n}.md": page("Disk") for service in "ab" for n in range(40)})
    assert services(search(folder, "disk", service="b", limit=3)) == ["b"] * 3
    assert search(folder, "disk", service="c")["error"] == "unknown_service"
    assert search(folder, "disk", limit=0)["error"] == "invalid_arguments"
    assert search(folder, "disk", limit=True)["error"] == "invalid_arguments"


def test_the_command_takes_rephrasings_and_says_what_is_missing(folder):
    result = folder.write(FILES).cli("search", "browsers", "warn", "--also", "TLS", "--also", "certificate expiry")
    assert result.stdout.startswith("tls@")
    assert "In no runbook: browsers, warn" in result.stderr


@pytest.mark.anyio
async def test_a_client_is_offered_also_as_a_plain_list(folder):
    async with folder.write(FILES).stdio() as client:
        [tool] = [tool for tool in (await client.list_tools()).tools if tool.name == "search_runbooks"]
        result = await use(client, "search_runbooks", query="browsers warn", also='["certificate"]')
    assert tool.input_schema["properties"]["also"]["type"] == "array"
    assert tool.input_schema["properties"]["also"]["items"]["type"] == "string"
    assert tool.input_schema["required"] == ["query"]
    assert services(result) == ["tls"]

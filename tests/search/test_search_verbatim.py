"""Pasted errors and log lines, and the flags, metrics and paths that one page has."""

import json

import pytest
from support import page

LINE = "ERROR: could not serialize access to row 4711 of orders-7f9c due to concurrent update"
FILLER = "\n\n".join(f"## Topic {name}\n\n" + "Ask the owner before you go on. " * 30 for name in "abcdefgh")
FILES = {
    "ledger.md": page(
        "Ledger", f"{FILLER}\n\n## Retries\n\nThe log says:\n\n```\n{LINE}\n```\n\nRetry it.\n\n{FILLER}"
    ),
    "access.md": page("Concurrent access", "An update could be due. Serialize each row, or you get an error."),
    "pods.md": page("Checkout pod errors", "A checkout pod in production logs at level error. See the host."),
    "wal.md": page("Write-ahead log", "The max size of the WAL is set in /etc/db. Do not force it."),
    "tuning.md": page("Tuning", f"{FILLER}\n\n## Knobs\n\nRaise `max_wal_size` in /etc/db/main.conf, with `--force`."),
}
MESSAGE = "could not serialize access to row 12 of carts-03ab due to concurrent update"


def search(folder, query, **arguments):
    return folder.ask("search_runbooks", query=query, **arguments)


@pytest.mark.parametrize(
    "query",
    [
        MESSAGE,
        MESSAGE.upper(),
        MESSAGE.replace("carts-03ab", "invoices"),
        f"2027-01-04T03:12:07.412Z checkout-7d9f8b6c5d-x2k9p ERROR: {MESSAGE}",
        f"Jan  4 03:12:07 prod-7.eu-west-1.compute.internal checkout[913]: {MESSAGE}",
        f'ts=1799032327 level=error pod=checkout host=production msg="{MESSAGE}"',
        json.dumps({"time": "03:12:07", "level": "error", "pod": "checkout", "env": "production", "msg": MESSAGE}),
        f"Customers cannot pay, and checkout keeps logging this. What now?\r\n03:12:07 {MESSAGE}",
        "".join(f"03:12:{second} request {second}f3a{second} served\n" for second in range(10, 60)) + MESSAGE,
    ],
)
def test_a_message_is_found_whatever_surrounds_it(folder, query):
    result = search(folder.write(FILES), query)
    hit = result["results"][0]
    assert (hit["service"], hit["section"], hit["match"]) == ("ledger", "retries", "strong")
    assert LINE in hit["snippet"]
    assert LINE in result["reading"]["text"]
    assert result["warnings"] == []


def test_a_message_counts_for_more_than_the_rephrasings(folder):
    result = search(folder.write(FILES), f"03:12:07 {MESSAGE}", also=["concurrent access", "serialize access error"])
    assert result["reading"]["service"] == "ledger"


def test_the_times_and_ids_around_a_message_are_no_missing_words(folder):
    assert search(folder.write(FILES), f"03:12:07 kafka-7d9f8b6c5d {MESSAGE}")["missing_words"] == ["kafka", "carts"]


def test_a_message_that_two_runbooks_have_opens_neither(folder):
    folder.write(FILES | {"other.md": FILES["ledger.md"].replace("Ledger", "Other")})
    result = search(folder, f"03:12:07 {MESSAGE}")
    assert [(hit["service"], hit["match"]) for hit in result["results"][:2]] == [
        ("ledger", "possible"),
        ("other", "possible"),
    ]
    assert result["reading"] is None
    assert search(folder, f"03:12:07 {MESSAGE}", service="other")["reading"]["service"] == "other"


@pytest.mark.parametrize(
    "query",
    [
        "03:12:07 could not serialize the avatar thumbnail because its palette exceeds the encoder's limits",
        "the log says:\n03:12:07 avatar thumbnail palette exceeds encoder limits",
    ],
)
def test_another_message_with_a_few_of_the_same_words_is_not_strong(folder, query):
    assert search(folder.write(FILES), query)["reading"] is None


def test_a_message_in_an_include_is_shown_from_there(repo):
    body = f'{FILLER}\n\n## Retries\n\n```\n--8<-- "errors.txt"\n```\n\n{FILLER}'
    repo.commit({"a.md": page("A", body), "../errors.txt": "all is well\n" * 50 + LINE + "\n"})
    result = search(repo, f"03:12:07 {MESSAGE}")
    [included] = result["reading"]["includes"]
    assert LINE in result["results"][0]["snippet"]
    assert result["results"][0]["snippet_citation"] == included["citation"]


@pytest.mark.parametrize("query", ["max_wal_size", "what does MAX_WAL_SIZE do?", "--force", "/etc/db/main.conf"])
def test_a_setting_a_flag_or_a_path_leads_to_the_one_page_that_has_it(folder, query):
    result = search(folder.write(FILES), query)
    assert result["results"][0]["service"] == "tuning"
    assert "Raise `max_wal_size`" in result["results"][0]["snippet"]
    assert "Raise `max_wal_size`" in result["reading"]["text"]


def test_an_identifier_that_the_query_only_mentions_decides_nothing(folder):
    result = search(folder.write(FILES), "checkout pod errors in production after --force")
    assert result["results"][0]["service"] == "pods"

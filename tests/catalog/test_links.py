"""Links as docs sites, wikis and forges resolve them. Reading, alerts and `check` must agree."""

import pytest
from support import page

FAILOVER = page("Failover", "## Latency(ms)\n\nPromote the replica.")
AZURE = "https://dev.azure.com/acme/Site%20Ops/_git/ops"


def targets(repo, *runbook):
    return [(link["service"], link["runbook"]) for link in repo.read(*runbook)["links"]]


def rules_broken(repo):
    return [finding["rule"] for finding in repo.findings()]


def alerts_match(repo, link):
    matches = repo.ask("find_runbook_for_alert", alert="X", runbook_url=link).get("matches", [])
    return [(match["title"], match["section"]) for match in matches]


@pytest.mark.parametrize(
    "path, front, link",
    [
        ("02-db/01-failover.md", {}, "/manual/db/failover"),
        ("02-db/01-failover.md", {"slug": "promote"}, "/manual/db/promote/"),
        ("db/failover.md", {"slug": "/promote"}, "/manual/promote"),
        ("db/failover.md", {"id": "promote"}, "/manual/db/promote"),
        ("db/failover.md", {"url": "/manual/x/y/"}, "/manual/x/y"),
        ("db/failover.md", {"permalink": "/x/y.html"}, "/manual/x/y.html"),
        ("db/failover.md", {"aliases": ["./promote", "../../outside/"]}, "/manual/db/promote"),
        ("db/failover.md", {"aliases": ["../old/promote/"]}, "/manual/old/promote/"),
        ("db/db.md", {}, "/manual/db/"),
        ("db/Fail%2Dover.md", {}, "/manual/db/Fail%2Dover"),
    ],
)
def test_a_page_is_found_at_the_address_that_its_site_gives_it(repo, path, front, link):
    repo.configure(sources=[{"path": "runbooks", "site_url": "https://docs.example.com/manual"}])
    repo.commit({path: page("Failover", **front), "a.md": page("A", f"[x]({link})")})
    [target] = targets(repo, "a")
    assert repo.read(*target)["title"] == "Failover"
    assert alerts_match(repo, "https://docs.example.com" + link) == [("Failover", None)]
    assert rules_broken(repo) == []


def test_a_pages_own_address_wins_and_a_shared_one_names_nothing(repo):
    repo.write({"db/a.md": page("Own"), "db/1-a.md": page("A"), "db/1-b.md": page("B"), "db/2-b.md": page("B")})
    assert alerts_match(repo, "https://docs.example.com/db/a") == [("Own", None)]
    assert alerts_match(repo, "https://docs.example.com/db/b") == []


@pytest.mark.parametrize("index, rules", [("index.html.md", []), ("index.md", ["uncertain-link"])])
def test_a_relative_link_may_start_at_the_sites_root(repo, index, rules):
    repo.commit({f"net/{index}": page("Net", "[x](net/dns)"), "net/dns.html.md": page("DNS")})
    assert targets(repo, "net") == [("net", "dns")]
    assert rules_broken(repo) == rules


@pytest.mark.parametrize(
    "markdown, rules",
    [
        ("[x](/manual/gone.html)", ["uncertain-link"]),
        ("[x](https://docs.example.com/manual/gone/)", ["uncertain-link"]),
        ("[x](../../blog/gone/)", []),
        ("[x](../guide/gone/)", ["uncertain-link"]),
        ("[x](/pricing/) [y](/img/a.png) [z](../guide/setup.html#setup) [w](@site/runbooks/a.md)", []),
        ("[x](../guide/setup.html#gone)", ["broken-anchor"]),
        ("[x](gone.md)", ["broken-link"]),
        ("[x](gone.html)", ["broken-link"]),
        ('[x](#shared)\n\n--8<-- "guide/setup.md"', ["broken-anchor"]),
        ("[x](#shared)\n\n{% include theme.html %}", ["uncertain-link"]),
        ("[x]({FOLDER}/{NAME}.md)", []),
        ("[x](../<VERSION>/a.md)", []),
        ("[x](#a:~:text=word) [y](#__tabbed_1_2)", []),
    ],
)
def test_only_what_is_surely_broken_is_an_error(repo, markdown, rules):
    repo.configure(sources=[{"path": "runbooks", "site_url": "https://docs.example.com/manual"}])
    repo.commit({"a.md": page("A", markdown), "../static/img/a.png": "", "../guide/setup.md": page("Setup")})
    assert rules_broken(repo) == rules


@pytest.mark.parametrize(
    "markdown, expected, rules",
    [
        ("[[Disk full]]", [("db", "Disk-Full")], []),
        ("[[db/Disk-Full#Disk|see this]]", [("db", "Disk-Full")], []),
        ("[[see this|Disk Full]]", [("db", "Disk-Full")], ["uncertain-link"]),
        ("[[Disk full#Gone]]", [("db", "Disk-Full")], ["broken-anchor"]),
        ("[[Deleted note|the old note]]", [(None, None)], ["broken-link"]),
        ("[[restart]]", [(None, None)], ["uncertain-link"]),
        ("[[_TOC_]] [[TOC]] [[ -f x ]] a[[0]] [[1, 2]] `[[gone]]` [[x|https://example.com]]", [], []),
    ],
)
def test_wiki_links(repo, markdown, expected, rules):
    others = {"db/Disk-Full.md": page("Disk"), "db/restart.md": page("R"), "web/restart.md": page("R")}
    repo.commit({"a.md": page("A", markdown), **others})
    assert targets(repo, "a") == expected
    assert rules_broken(repo) == rules


def test_a_forges_wiki_names_the_page_after_the_label(repo):
    repo.git("remote", "add", "origin", "https://github.com/acme/ops.wiki.git")
    repo.commit({"a.md": page("A", "[[b|c]]"), "b.md": page("B"), "c.md": page("C")})
    assert targets(repo, "a") == [("c", None)]


@pytest.mark.parametrize(
    "link, expected",
    [
        ("https://docs.example.com/runbooks/db/?pod={{ $labels.pod }}#latencyms", [("Failover", "latencyms")]),
        ("https://docs.example.com/runbooks/db#{{ $labels.pod }}", [("Failover", None)]),
        ("https://docs.example.com/runbooks/{{ $labels.pod }}/db", []),
        ("runbooks/db.md#Latency(ms)", [("Failover", "latencyms")]),
        (f"{AZURE}?path=/runbooks/db.md&anchor=latency(ms)", [("Failover", "latencyms")]),
    ],
)
def test_an_alerts_link_finds_its_section(repo, link, expected):
    assert alerts_match(repo.write({"db.md": FAILOVER}), link) == expected


@pytest.mark.parametrize(
    "remote",
    [
        "https://acme@dev.azure.com/acme/Site%20Ops/_git/ops",
        "git@ssh.dev.azure.com:v3/acme/Site%20Ops/ops",
        "https://acme.visualstudio.com/DefaultCollection/Site%20Ops/_git/ops",
        "acme@vs-ssh.visualstudio.com:v3/acme/Site%20Ops/ops",
    ],
)
def test_azure_devops_permalinks(repo, remote):
    repo.git("remote", "add", "origin", remote)
    commit = repo.commit({"db.md": FAILOVER})
    url = repo.read("db", section="latencyms")["provenance"]["url"]
    assert url.startswith(f"{AZURE}?path=/runbooks/db.md&version=GC{commit}&line=3&lineEnd=6&")


@pytest.mark.parametrize(
    "link, expected, rules",
    [
        (f"{AZURE}?path=%2Frunbooks%2Fdb.md&version=GBmain&_a=preview", [("db", None)], []),
        ("https://acme.visualstudio.com/Site%20Ops/_git/ops?path=/runbooks/db.md", [("db", None)], []),
        ("https://dev.azure.com/acme/Site%20Ops/_wiki/wikis/ops/42/db", [("db", None)], []),
        ("https://dev.azure.com/acme/Site%20Ops/_wiki/wikis/ops?pagePath=/db", [("db", None)], []),
        (f"{AZURE}?path=/runbooks/gone.md", [(None, None)], ["broken-link"]),
        (f"{AZURE}?path=/runbooks/gone.md&version=GBnext", [(None, None)], []),
        (f"{AZURE}-other?path=/runbooks/db.md", [], []),
    ],
)
def test_azure_devops_links(repo, link, expected, rules):
    repo.git("remote", "add", "origin", AZURE)
    repo.commit({"db.md": FAILOVER, "a.md": page("A", f"[x]({link})")})
    assert targets(repo, "a") == expected
    assert rules_broken(repo) == rules


def test_an_anchor_cannot_spell_hidden_text(repo):
    [link] = repo.write({"a.md": page("A", "[x](#a%F3%A0%81%B2)")}).read("a")["links"]
    assert link["section"].isascii()


def test_a_required_section_may_have_an_id_of_its_own(repo):
    repo.configure(policy={"sections": ["Mitigation"], "require": ["summary"]})
    repo.write({"a.md": page("A", "## Mitigation {#mitigation}\n\nRestart it.", description="Of A.")})
    assert rules_broken(repo) == []


def test_a_heading_in_an_included_file_counts_as_the_pages(repo):
    repo.configure(policy={"sections": ["Drain"]})
    repo.commit(
        {"a.md": page("A", '[x](#drain)\n\n## Fix\n\n--8<-- "shared/drain.md"'), "../shared/drain.md": "### Drain"}
    )
    assert repo.read("a")["links"][0]["section"] == "fix"
    assert alerts_match(repo, "runbooks/a.md#drain") == [("A", "fix")]
    assert rules_broken(repo) == []


def test_an_included_page_may_link_from_where_it_is_included(repo):
    including = page("A", '--8<-- "runbooks/parts/undo.md"')
    repo.commit({"a.md": including, "parts/undo.md": "Then [start again](a.md)."})
    assert rules_broken(repo) == ["uncertain-link"]


def test_an_owner_from_codeowners_satisfies_the_policy(repo):
    repo.configure(policy={"require": ["owner"]})
    repo.commit({"a.md": page("A"), "b.md": page("B"), "../CODEOWNERS": "/runbooks/a.md @acme/db\n"})
    assert [finding["path"] for finding in repo.findings()] == ["runbooks/b.md"]


def test_middleman_has_its_own_anchors_and_folder_of_images(repo):
    links = "[a](#what-s-new) [b](#what-39-s-next) [c](#1-disk-fix) [d](#disk) ![e](../images/a.png) ![f](a.png)"
    headings = "## What’s new\n### Fix\n## What's next\n## 1. Disk\n### Fix\n"
    repo.commit({"db/pg/a.html.md.erb": f"{links}\n\n{headings}", "images/a.png": ""})
    assert rules_broken(repo) == []

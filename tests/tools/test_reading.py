"""Sections, pages and links."""

import pytest
from support import ask, page


def test_anchors_follow_github_and_sections_hold_their_subsections(folder):
    body = (
        "# Top\n## Step\n```sh\n# comment\n```\n### Sub\ntext\n## Step\n## Step\n## A & B\n"
        '## `df -h` [now](x)!\nÜber हिंदी\n---\n## Own {#custom}\n<a name="old"></a>\n\n## Last\n'
    )
    folder.write({"a.md": body})
    anchors = [section["anchor"] for section in folder.read("a")["sections"]]
    assert anchors == ["top", "step", "sub", "step-1", "step-2", "a--b", "df--h-now", "über-हिंदी", "custom", "last"]
    assert folder.read("a", section="step")["text"] == "## Step\n```sh\n# comment\n```\n### Sub\ntext\n"
    for asked, anchor in {"#step-1": "step-1", "A & B": "a--b", "own-custom": "custom", "old": "last"}.items():
        assert folder.read("a", section=asked)["citation"].endswith("#" + anchor)
    refusal = folder.read("a", section="stpe")
    assert (refusal["error"], refusal["suggestions"][0]) == ("unknown_section", "step")


def big(word):
    return "# Big\n" + "".join(
        f"## Part {n}\n\n{f'{word} ' * 1000}\n\n### Caveat {n}\n\nCareful.\n\n" for n in range(9)
    )


def test_pages_end_between_sections_and_name_what_is_to_come(folder):
    first = folder.write({"a.md": big("word")}).read("a")
    assert first["text"].endswith("Careful.\n\n") and len(first["text"]) <= 20_000
    assert "Still to come: part-3, caveat-3" in first["warnings"][0]
    assert folder.read("a", cursor=first["next_cursor"])["text"].startswith("## Part 3")
    assert folder.read("a", cursor=first["next_cursor"], section="part-1")["error"] == "invalid_arguments"


def test_pages_never_mix_revisions(repo):
    first = repo.write({"a.md": big("old1"), "b.md": big("else")}).read("a")
    assert repo.read("b", cursor=first["next_cursor"])["error"] == "invalid_arguments"
    assert repo.write({"a.md": big("new2")}).read("a", cursor=first["next_cursor"])["error"] == "invalid_arguments"
    repo.commit({"a.md": big("old1")})
    repo.commit({"a.md": big("new2")})
    second = repo.read("a", cursor=first["next_cursor"])
    assert second["citation"] == first["citation"] and "new2" not in second["text"]
    assert "superseded" in second["warnings"][0]


def test_a_reply_stays_small_however_many_sections_and_links(folder):
    reading = folder.write({"a.md": "".join(f"## S{n}\n[x](#s{n})\n" for n in range(3000))}).read("a")
    assert (len(reading["sections"]), len(reading["links"]), len(reading["warnings"])) == (100, 50, 3)


@pytest.mark.parametrize(
    "markdown, expected",
    [
        ("[x](db/restore.md#steps)", ("db", "restore", "steps")),
        ("[x][r]\n\n[r]: ./db/restore.md", ("db", "restore", None)),
        ("[x](db/Disk%20Full.md)", ("db", "Disk Full", None)),
        ("[x](db/)", ("db", None, None)),
        ("[x](db/restore)", ("db", "restore", None)),
        ("[x](../db/restore/)", ("db", "restore", None)),
        ("[x](/runbooks/db/restore.md)", ("db", "restore", None)),
        ("[x](/docs/db/restore.html)", ("db", "restore", None)),
        ("[x](/was/here)", ("db", "restore", None)),
        ("[x](#a)", ("a", None, "a")),
        ('[x]({{< ref "./db/restore.md#steps" >}})', ("db", "restore", "steps")),
        ('[x]({{< relref "restore" >}}#steps)', ("db", "restore", "steps")),
        ('<a href="db/restore.md">x</a>', ("db", "restore", None)),
        ("See https://github.com/acme/ops/blob/main/runbooks/db/restore.md.", ("db", "restore", None)),
        ("[x](https://github.com/acme/ops/blob/fix/x/runbooks/db/restore.md#L3)", ("db", "restore", None)),
        ("[x](https://raw.githubusercontent.com/acme/ops/main/runbooks/db/restore.md)", ("db", "restore", None)),
        ("[x](db/gone.md)", (None, None, None)),
        ("[x](https://github.com/acme/other/blob/main/runbooks/db/restore.md)", None),
        ("`[x](db/restore.md)` <!-- <a href='db/restore.md'> -->", None),
    ],
)
def test_links_become_ids(repo, markdown, expected):
    repo.git("remote", "add", "origin", "git@github.com:acme/ops.git")
    others = {"db/restore.md": page("R", aliases="/was/here/"), "db/README.md": page("D"), "db/Disk Full.md": page("F")}
    links = repo.write({"a.md": page("A", markdown), **others}).read("a")["links"]
    assert [(link["service"], link["runbook"], link["section"]) for link in links] == ([expected] if expected else [])


def test_a_script_or_image_gets_its_permalink_and_a_missing_file_none(repo):
    repo.git("remote", "add", "origin", "https://github.com/acme/ops")
    body = "[s](../bin/fix.sh) ![i](i.png) [out](../../x.sh) [gone](../docs/gone.md) [gone](gone.html)"
    commit = repo.commit({"a.md": page("A", body), "../bin/fix.sh": "", "i.png": ""})
    base = f"https://github.com/acme/ops/blob/{commit}"
    links = ask(repo.view(), "read_runbook", service="a")["links"]
    assert [link["url"] for link in links] == [f"{base}/bin/fix.sh", f"{base}/runbooks/i.png", None, None, None]
    assert {link["service"] for link in links} == {None}


def test_a_sections_reading_lists_its_own_sections_and_names_its_parents(folder):
    folder.write({"a.md": "# Top\n## Other\n## DiskFull\n### Check\n### Fix\n#### Undo\n## Last\n"})
    reading = folder.read("a", section="fix")
    assert reading["parents"] == ["Top", "DiskFull"]
    assert reading["sections"] == [
        {"anchor": "fix", "title": "Fix", "level": 3},
        {"anchor": "undo", "title": "Undo", "level": 4},
    ]


def test_a_text_and_its_includes_share_one_budget(repo):
    body = "Check the gauge.\n\n" * 800 + '--8<-- "long.sh"\n\n--8<-- "caution.md"'
    repo.commit({"a.md": page("A", body), "../long.sh": "echo done\n" * 1500, "../caution.md": "Never on Fridays.\n"})
    reading = repo.read("a")
    script, caution = (included["text"] for included in reading["includes"])
    assert 19_980 < len(reading["text"] + script + caution) <= 20_000
    assert script.endswith("echo done\n")
    assert caution == "Never on Fridays.\n"
    assert reading["warnings"] == ["These includes are cut short: long.sh. Pass each as `file` to read all of it."]


def test_a_link_within_the_page_does_not_repeat_its_url(repo):
    repo.git("remote", "add", "origin", "https://github.com/acme/ops")
    repo.commit({"a.md": page("A", "[Fix](#fix), or [B](b.md).\n\n## Fix"), "b.md": page("B")})
    own, other = repo.read("a")["links"]
    assert (own["service"], own["section"], own["url"]) == ("a", "fix", None)
    assert other["url"].endswith("/runbooks/b.md")

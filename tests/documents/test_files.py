"""Files as people save them."""

import os
import unicodedata
from datetime import date, timedelta

import pytest
from support import page

CLEAN = "---\nowner: ops\nrevision: r1\nlast_reviewed: 2026-11-03\nreview_every: 10 days\n---\n# Disk\n\nStep one.\n"
BODY = "# Disk\n\nStep one.\n"


@pytest.mark.parametrize("saved", ["\ufeff" + CLEAN, CLEAN.replace("\n", "\r\n"), CLEAN.replace("\n", "\r")])
def test_bom_and_line_ends_change_nothing_even_the_digest(folder, saved):
    clean = folder.write({"disk.md": CLEAN}).read("disk")
    assert folder.write({"disk.md": saved}).read("disk") == clean


@pytest.mark.parametrize(
    "old, new",
    [
        ("---\nowner", "\n \n---\nowner"),
        ("---\n#", "...\n#"),
        ("---\n", "---  \n"),
        ("owner:", "Owner:"),
        (": ", ":\xa0"),
        ("owner: ops", "owner:\n\xa0\xa0-\xa0ops"),
        ("owner: ops", "owner : [ops]"),
        ("owner: ops", "# a comment\n\nowner: ops  # the team"),
        ("last_reviewed", "last-reviewed"),
        ("last_reviewed", "Last Reviewed"),
        ("last_reviewed", "last_reviewed_on"),
        ("review_every", "review_in"),
        ("10 days", "10d"),
        *(("2026-11-03", day) for day in ["2026/11/03", "3 Nov 2026", "November 3, 2026", "3rd November 2026"]),
        *(("2026-11-03", day) for day in ["2026-11-03T23:30:00-08:00", "2026-11-3", "2026-11-03 09:00:00 +0100"]),
    ],
)
def test_other_spellings_read_as_the_clean_form(folder, old, new):
    reading = folder.write({"disk.md": CLEAN.replace(old, new)}).read("disk")
    assert (reading["owner"], reading["revision"], reading["text"]) == ("ops", "r1", BODY)
    assert reading["freshness"]["review_due"] == "2026-11-13"


@pytest.mark.parametrize(
    "line, key, value",
    [
        ("revision: 1.10", "revision", "1.10"),
        ("revision: 0123456", "revision", "0123456"),
        ("owner: on", "owner", "on"),
        ("owner: [a, b]", "owner", "a, b"),
        ("status: Draft", "status", "draft"),
        ("title: a --- b", "title", "a --- b"),
        ("title: !urgent now", "title", "!urgent now"),
        ("title: |\n  a\n  ---", "title", "a\n---"),
        ("", "title", "Disk"),
        ("base: &b {owner: ops}\n<<: *b", "owner", "ops"),
    ],
)
def test_values_are_the_text_as_typed(folder, line, key, value):
    reading = folder.write({"disk.md": f"---\n{line}\n---\n{BODY}"}).read("disk")
    assert (reading[key], reading["text"]) == (value, BODY)


@pytest.mark.parametrize(
    "text",
    [
        "---\n\nRead this first.\n\n---\n\n# Disk\n",
        "---\nNote: read this first.\n\n# Disk\n",
        "---\n# Disk\n\nStep one.\n\n---\nMore.\n",
        "---\n\n# Disk\n\n---\nMore.\n",
        "# Disk\n\n---\nowner: not front matter\n---\n",
        "# Disk\n\n```\n <<<<<<< HEAD\n a\n =======\n b\n >>>>>>> other\n```\n",
        "<!-- a note -->\n---\n\nRead this first.\n\n---\n",
        "# Disk\n\n```yaml\n---\nservice: db\nstatus: retired\n---\n```\n",
        "# Disk \u26a0\ufe0f\ufe0f \u2764\ufe0f\u200d\U0001f525 1\ufe0f\u20e3 葛\U000e0100 \u200b\u200b\n",
        "# Disk\n\nRun \u2067שלום\u2069 `ls`, and look for `&#x202E;`.\n\n```\n# שלום\u200f\n&#xE0041;\n```\n",
        "Disk\n=======\n\nFlag: \U0001f3f4\U000e0067\U000e0062\U000e0073\U000e0063\U000e0074\U000e007f \u200fשלום\n",
    ],
)
def test_text_that_only_looks_special_is_served_whole(folder, text):
    assert folder.write({"disk.md": text}).read("disk")["text"] == text


BOMB = "a: &a [x, x, x, x]\n" + "".join(
    f"{chr(98 + n)}: &{chr(98 + n)} [{f'*{chr(97 + n)}, ' * 9}]\n" for n in range(12)
)
INVALID = {
    "colon": ("---\nowner: a\ntitle: Disk: full\n---\n# D\n", "disk.md:3", "in quotes"),
    "at sign": ("---\nowner: @team\n---\n# D\n", "disk.md:2", "in quotes"),
    "no space": ("---\nowner:team\n---\n# D\n", "disk.md:2", "space after the colon"),
    "open quote": ('---\ntitle: "Disk\nowner: a\n---\n# D\n', "disk.md:2", "not valid YAML"),
    "tab": ("---\ntags:\n\t- a\n---\n# D\n", "disk.md:3", "a tab is used"),
    "repeat": ("---\nowner: a\nowner: b\n---\n# D\n", "disk.md:3", "repeated"),
    "respelt repeat": ("---\nowner: a\nOwner: b\n---\n# D\n", "disk.md:3", "repeated"),
    "unclosed": ("---\nowner: a\n# D\n\nText.\n", "disk.md:1", "not closed"),
    "status": ("---\nstatus: retierd\n---\n# D\n", "disk.md:2", "active, draft"),
    "mapping": ("---\ntitle: {a: b}\n---\n# D\n", "disk.md:2", "one piece of text"),
    "latin-1": ("# D\n\ncafé\n".encode("latin-1"), "disk.md:3", "not UTF-8"),
    "utf-16": ("# D\n".encode("utf-16"), "disk.md:1", "not UTF-8"),
    "utf-16 bare": ("# D\n".encode("utf-16-le"), "disk.md:1", "not UTF-8"),
    "no body": ("---\nowner: a\n---\n \n", "disk.md:", "no body"),
    "empty": ("", "disk.md:", "no body"),
    "conflict": ("# D\n<<<<<<< HEAD\na\n=======\nb\n>>>>>>> other\n", "disk.md:2", "merge conflict"),
    "tags": ("# D\n\nHi\U000e0072\U000e006d\n", "disk.md:3", "U+E0072"),
    "long flag": ("# D\n\U0001f3f4" + "\U000e0061" * 20 + "\U000e007f", "disk.md:2", "Hidden text"),
    "override": ("# D\n\n\u202erm\n", "disk.md:3", "U+202E"),
    "escaped override": ('---\ntitle: "\\u202e"\n---\n# D\n', "disk.md:", "U+202E"),
    "conflict in code": (
        "# D\n```sh\n<<<<<<< HEAD\na\n=======\nb\n>>>>>>> x\n```\n",
        "disk.md:3",
        "indent the markers",
    ),
    "entity in a heading": ("# D\n\n## Fix&#xE0072;&#917613;\n", "disk.md:3", "U+E0072"),
    "entity in a link": ("# D\n\n[x][r]\n\n[r]: https://example.com/&#xE0072;\n", "disk.md:3", "U+E0072"),
    "entity in HTML": ("# D\n\n<h2>Fix&#xE0072;</h2>\n", "disk.md:3", "U+E0072"),
    "selectors": ("# D\n\n\U0001f600\U000e0162\U000e015d\ufe01\n", "disk.md:3", "U+E0162"),
    "a selector to a letter": ("# D\n\nH\U000e0162i\U000e015d\n", "disk.md:3", "U+E0162"),
    "zero-width bits": ("# D\n\nHi" + "\u200b\u200c" * 8, "disk.md:3", "U+200B"),
    "isolate in a block": ("# D\n\n```sh\nls\nls \u2067# x\u2069\n```\n", "disk.md:5", "U+2067"),
    "embedding in a span": ("# D\n\nשלום `rm \u202b-rf`\n", "disk.md:3", "U+202B"),
    "escape in another key": ('---\nx: {y: ["\\U000e0041"]}\n---\n# D\n', "disk.md:2", "U+E0041"),
    "nul": ("# D\n\nrack\x007\n", "disk.md:3", "NUL"),
    "lfs": ("version https://git-lfs.github.com/spec/v1\noid sha256:ab\nsize 3\n", "disk.md:", "Git LFS"),
    "many lines": ("a\n" * 50_001, "disk.md:", "50,000 lines"),
    "stacked": ("---\na: b\n---\n\n---\nstatus: retired\n---\n# D\n", "disk.md:5", "second block"),
    "stacked toml": ('---\na: b\n---\n+++\nowner = "x"\n+++\n# D\n', "disk.md:4", "second block"),
    "stacked on one fence": ("---\na: b\n---\nstatus: retired\n---\n# D\n", "disk.md:4", "must open the file"),
    "archived": ("---\nstatus: Archived\n---\n# D\n", "disk.md:2", "'Archived'"),
    "obsolete": ("---\nstatus: obsolete since May\n---\n# D\n", "disk.md:2", "must not be followed"),
    "bad toml": ('+++\na = "b"\ntitle = Disk\n+++\n# D\n', "disk.md:3", "not valid TOML"),
    "unclosed toml": ('+++\na = "b"\n# D\n', "disk.md:1", "Add a +++"),
    "nested toml": (f"+++\na = {'[' * 30_000}\n+++\n# D\n", "disk.md:2", "Simplify it"),
    "dotted toml": (f"+++\n{'a.' * 30_000}a = 1\n+++\n# D\n", "disk.md:2", "Simplify it"),
    "large": ("# D\n" + "x" * 2 * 1024 * 1024, "disk.md:", "2 MiB"),
    "large header": (f"---\nsummary: {'x' * 66_000}\n---\n# D\n", "disk.md:1", "64 KiB"),
    "aliases": (f"---\n{BOMB}---\n# D\n", "disk.md:", "aliases make it too large"),
    "nesting": (f"---\na: {'[' * 30_000}\n---\n# D\n", "disk.md:2", "Simplify it"),
    "some nesting": (f"---\na: {'[' * 50}{']' * 50}\n---\n# D\n", "disk.md:2", "nested more than 40"),
}


@pytest.mark.parametrize("case", INVALID)
def test_an_invalid_file_is_refused_with_its_cause_and_the_rest_is_served(folder, case):
    content, place, cause = INVALID[case]
    refusal = folder.write({"disk.md": content, "other.md": BODY}).read("disk")
    assert refusal["error"] == "runbook_invalid"
    assert place in refusal["message"] and cause in refusal["message"]
    assert folder.ids() == ["other"]
    assert [(f["path"], f["severity"]) for f in folder.findings()] == [("disk.md", "error")]


@pytest.mark.parametrize("rest", [b"title: a: b\n---\n# D\n", b"---\n# caf\xe9\n"])
def test_an_invalid_file_keeps_the_id_it_declares(folder, rest):
    folder.write({"full.md": b"---\nservice: db\n" + rest})
    assert folder.read("db", "full")["error"] == "runbook_invalid"
    assert folder.read("full")["error"] == "unknown_service"


@pytest.mark.parametrize(
    "line, words",
    [
        ("last_reviewed: 03/11/2026\nreview_every: 1 year", "ambiguous"),
        ("stale_after: 2026-02-30", "not a day in the calendar"),
        ("stale_after: 2999-01-01\nreview_every: 6m", "not a period"),
        ("stale_after: soon", "not a date"),
        ("owner: #oncall", "as a comment"),
        ("title: Disk #3", "as a comment"),
        ("status: Stable", "'Stable'"),
        ("status: revised", "'revised'"),
        ("staus: retired", "Did you mean 'status'"),
    ],
)
def test_a_doubtful_value_is_served_with_its_cause(folder, line, words):
    reading = folder.write({"disk.md": f"---\n{line}\n---\n{BODY}"}).read("disk")
    assert reading["freshness"]["review"] == "unknown"
    assert words in reading["warnings"][0]


def test_review_is_due_by_todays_date(folder):
    today = date.today()
    folder.write(
        {
            "a.md": page("A", stale_after=today),
            "b.md": page("B", stale_after=today - timedelta(1)),
            "c.md": page("C", last_reviewed="31/01/2024", review_every="1 month", stale_after="2030-01-01"),
        }
    )
    assert [folder.read(name)["freshness"]["review"] for name in "abc"] == ["current", "overdue", "overdue"]
    assert folder.read("c")["freshness"]["review_due"] == "2024-02-29"
    assert "overdue" in folder.read("b")["warnings"][0]


@pytest.mark.parametrize(
    "path, service, expected",
    [
        ("checkout.md", None, "checkout"),
        ("checkout.md", "Checkout", "checkout"),
        ("checkout/README.md", None, "checkout"),
        ("checkout/index.md", None, "checkout"),
        ("checkout/_index.md", "shop", "shop"),
        ("kubernetes/KubeJobFailed.md", None, "kubernetes/KubeJobFailed"),
        ("db/backups/restore.md", None, "db/backups/restore"),
        ("db/backups/README.md", None, "db/backups/README"),
        ("disk-full.md", "db", "db/disk-full"),
        ("x.md", "no", "no/x"),
        ("index.md", "shop", "shop"),
        ("My Team/Disk Full.MD", None, "my-team/Disk Full"),
        ("a.markdown", None, "a"),
        ("a.html.md", None, "a"),
        (unicodedata.normalize("NFD", "Café/数据库é.md"), None, "café/数据库é"),
    ],
)
def test_ids_come_from_the_path(folder, path, service, expected):
    assert folder.write({path: f"---\nservice: {service or ''}\n---\n{BODY}"}).ids() == [expected]


def test_what_is_not_a_runbook_is_passed_over_quietly(repo):
    others = [
        "README.md",
        ".hidden/a.md",
        ".#a.md",
        "~$a.md",
        "a.md~",
        "ignored/a.md",
        "x.local.md",
        "templates/t/a.md",
    ]
    repo.write(dict.fromkeys([*others, "disk_full.md", "disk-full.md", "../secret.md", ".env.md"], BODY))
    repo.write({"db/_index.md": "---\ntitle: db\n---\n", "../.gitignore": "ignored/\n*.local.md\n"})
    for link, target in {
        "out.md": "../secret.md",
        "up": "..",
        "loop": ".",
        "env.md": ".env.md",
        "gone.md": "no.md",
    }.items():
        (repo.runbooks / link).symlink_to(target)
    os.mkfifo(repo.runbooks / "pipe.md")
    repo.configure(sources=[{"path": "runbooks", "exclude": ["templates/**"]}])
    listing = repo.ask("list_runbooks")
    assert [row["service"] for row in listing["runbooks"]] == ["disk-full", "disk_full"]
    assert listing["unavailable"] == []


def test_links_inside_the_source_are_followed_on_disk_and_in_a_commit(repo):
    repo.write({"db/a.md": BODY})
    (repo.runbooks / "same.md").symlink_to("db/a.md")
    (repo.runbooks / "pg").symlink_to("db")
    commit = repo.commit()
    assert repo.ids() == ["db/a", "pg/a", "same"]
    assert repo.read("same")["provenance"]["commit"] == commit
    assert repo.cli("diff", "--base", "HEAD").stdout == "No runbook changes.\n"


def test_a_name_that_is_not_utf8_is_invalid(folder):
    folder.write({os.fsdecode(b"caf\xe9.md"): BODY, "a.md": BODY})
    assert [finding["rule"] for finding in folder.findings()] == ["bad-id"]

"""`diff`, through the CLI on real repositories."""

import json

import pytest
from markdown_it import MarkdownIt
from support import linked, long_page, page, rules


@pytest.fixture
def changed(repo):
    repo.configure(alert_rules=["r.yaml"])
    fix = "## Fix\n\nWait five minutes, then run:\n\n```sh\nkubectl get pods\n```"
    repo.commit(
        {"a.md": page("A", fix, owner="x"), "gone.md": page("Gone"), "was.md": long_page("Moved"), "same.md": "a b"}
    )
    repo.commit({"../r.yaml": rules(linked("Down", "runbooks/gone.md"))})
    repo.git("checkout", "-qb", "change")
    repo.commit({"a.md": page("A", fix.replace("five", "ten").replace("get", "delete"), owner="y", alerts="Down")})
    return repo.write(
        {
            "gone.md": None,
            "was.md": None,
            "db/now.md": long_page("Moved") + "More.\n",
            "new.md": "New.",
            "same.md": "a\nb",
        }
    )


def test_json(changed):
    result = json.loads(changed.cli("diff", "--base", "main", "--format", "json").stdout)
    kinds = [(change["id"], change["change"], change["previous_id"]) for change in result["changes"]]
    assert kinds == [
        ("a", "modified", None),
        ("gone", "removed", None),
        ("db/now", "renamed", "was"),
        ("new", "added", None),
        ("same", "modified", None),
    ]
    assert result["alerts"] == [{"alert": "Down", "from": ["gone"], "to": ["a"]}]
    by_tool = changed.ask("diff_runbook", service="a", from_revision=changed.git("rev-parse", "main~"))
    assert all(result["changes"][0][key] == by_tool[key] for key in ("metadata", "sections", "commands"))


def test_text_leads_with_what_matters(changed):
    text = changed.cli("diff", "--base", "main").stdout
    in_order = [
        "removed gone",
        "renamed was → db/now",
        "same: layout only",
        "+ [destructive] kubectl delete pods",
        "owner: x → y",
        "Down: gone → a",
        "[-five-] {+ten+}",
    ]
    places = [text.index(part) for part in in_order]
    assert places == sorted(places) and "\x1b" not in text


def test_head_leaves_the_working_tree_out(changed):
    assert changed.cli("diff", "--base", "main", "--head", "change").stdout.startswith("1 runbook changed")


def test_runbook_text_stays_text_in_markdown(repo):
    trap = "@EVIL <b>EVIL</b> ``` `EVIL` [EVIL](http://x) \x1b[2J"
    repo.commit({"a.md": page("A"), "@EVIL.md": page("B")})
    repo.write(
        {
            "a.md": page(
                "A", f"{trap}\n\n## `{trap}\n\n~~~sh\ncat <<E\n```\n{trap}\nE\n~~~", owner=trap[:-5], **{"<EVIL>": "x"}
            ),
            "@EVIL.md": None,
        }
    )
    text = repo.cli("diff", "--base", "HEAD", "--format", "markdown").stdout
    tokens = [
        child for token in MarkdownIt().enable("strikethrough").parse(text) for child in token.children or [token]
    ]
    assert {token.type for token in tokens if "EVIL" in token.content} == {"code_inline", "fence"}
    assert "\x1b" not in text


def test_markdown_fits_a_comment(repo):
    repo.commit({"a.md": page("A")})
    repo.write({"a.md": "".join(f"## S{n}\n\n`rm -rf /var/lib/thing/{n}`\n" for n in range(3000))})
    text = repo.cli("diff", "--base", "HEAD", "--format", "markdown").stdout
    assert len(text) < 65_536 and "does not fit" in text and text.count("```") % 2 == 0

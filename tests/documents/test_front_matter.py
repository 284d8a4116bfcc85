"""Front matter as other tools write it, and as people get it slightly wrong."""

import pytest

from runbook_gateway.documents.dialects import dialect_of
from runbook_gateway.documents.document import parse_document, parse_text_file

BODY = "# Unseal\n\nStep one.\n"
YAML = "---\nservice: vault\nrevision: 1.10\nalerts: [Sealed]\nlast_reviewed: 2026-11-03\n---\n"
TOML = '+++\n# by hand\nservice = "vault"\nrevision = 1.10\nalerts = ["Sealed"]\nlast_reviewed = 2026-11-03\n+++\n'


def parsed(text, path="a.md"):
    return parse_document(text.encode(), dialect_of(path))


@pytest.mark.parametrize(
    "top",
    [TOML, "<!-- licence -->\n" + YAML, "<!--\n---\n-->\n\n<!-- b -->\n\n" + YAML, "<!-- a -->\n" + TOML],
)
def test_toml_and_a_comment_above_read_as_the_clean_form(top):
    document = parsed(top + BODY)
    assert document.meta == parsed(YAML + BODY).meta
    assert document.body == BODY
    assert document.problems == ()
    assert (top + BODY).split("\n")[document.header.lines["alerts"] - 1].startswith("alerts")


def test_a_runbook_retired_in_toml_is_not_served(folder):
    folder.write({"a.md": '+++\nstatus = "retired"\n+++\n' + BODY})
    assert folder.read("a")["error"] == "runbook_retired"


@pytest.mark.parametrize(
    "top",
    [
        '+++\nservice = "vault"\ntitle = x\n+++\n',
        "---\na: b\n---\n---\nservice: vault\n---\n",
        '---\n"service": [vault]\n---\n',
        "---\ntitle: a\n  service: vault\n---\n",
        "<!-- a -->\n---\nservice: vault\n",
    ],
)
def test_broken_front_matter_keeps_the_service_it_declares(folder, top):
    folder.write({"ops/x.md": top + BODY, "ops/y.md": BODY})
    assert folder.read("vault", "x")["error"] == "runbook_invalid"
    assert folder.read("ops", "x")["error"] == "unknown_runbook"


def test_a_utf16_file_keeps_the_service_it_declares():
    assert parse_document((YAML + BODY).encode("utf-16")).meta.service == "vault"


@pytest.mark.parametrize(
    "top",
    [
        *(f"---\n{key}: vault\n---\n" for key in ["servce", "sevrice", "Servise", "servicee"]),
        "---\nservice: #vault\n---\n",
        "service: vault\nowner: a\n---\n",
        "----\nservice: vault\n----\n",
        " ---\nservice: vault\n---\n",
        "Copyright\n\n---\nowner: a\nservice: vault\ntags:\n  - a\n---\n",
        '{\n  "service": "vault",\n  "title": "a"\n}\n',
    ],
)
def test_a_service_that_has_no_effect_is_noticed(top):
    problem = parsed(top + BODY).header.misspelt_service
    assert problem.kind == "front-matter"
    assert "vault" in top.split("\n")[problem.line - 1]


@pytest.mark.parametrize("keys", ["services: [a]", "service_id: 7", "server: a", "service: a\nservce: b"])
def test_other_keys_are_not_a_misspelt_service(keys):
    assert parsed(f"---\n{keys}\n---\n{BODY}").header.misspelt_service is None


def test_a_body_may_start_with_a_rule():
    assert parsed(YAML + "\n---\nNote: read this first.\n\n---\n" + BODY).problems == ()


@pytest.mark.parametrize(
    "keys, summary", [("description: a", "a"), ("description: a\nsummary: b", "b"), ("description: [a]", None)]
)
def test_description_is_the_default_summary(keys, summary):
    document = parsed(f"---\n{keys}\n---\n{BODY}")
    assert document.meta.summary == summary
    assert document.fault is None


@pytest.mark.parametrize("path, title", [("unseal/SKILL.md", "unseal-vault"), ("unseal.md", "Unseal")])
def test_name_is_the_default_title_of_a_skill_only(path, title):
    assert parsed(f"---\nname: unseal-vault\n---\n{BODY}", path).title == title


def test_a_manifest_has_no_front_matter_or_headings():
    text = "---\nservice: db\n---\n# a comment [x](y)\n"
    document = parse_text_file(text.encode())
    assert document.body == text
    assert document.problems == ()
    assert document.outline.sections == document.outline.links == ()


@pytest.mark.parametrize(
    "body, title",
    [("# A b \n", "A b"), ("# A #\n", "A"), ("```\n# no\n```\nA\n==\n", "A"), ("# `A`\n" + "x\n" * 20_000, "A")],
    ids=["plain", "closed", "underlined", "long"],
)
def test_the_title_is_the_first_top_heading(body, title):
    assert parsed(body).title == title


@pytest.mark.parametrize(
    "top",
    [
        "---\na: b\n---\n\n---\nalerts: [Other, Sealed]\n---\n",
        "---\ntitle: a: b\nalerts:\n  - Other\n  - Sealed  # pages\n---\n",
        "---\nstatus: archived\nalerts: Other, Sealed\n---\n",
        '+++\ntitle = x\nalerts = [\n  "Other",\n  "Sealed",\n]\n+++\n',
    ],
)
def test_an_alert_of_a_broken_file_gets_the_cause(folder, top):
    folder.write({"a.md": top + BODY})
    assert folder.ask("find_runbook_for_alert", alert="Sealed")["error"] == "runbook_invalid"


@pytest.mark.parametrize(
    ("front", "status"),
    [
        ("---\ndraft: true\n---", "draft"),
        ("+++\ndraft = true\n+++", "draft"),
        ("---\npublished: False\n---", "draft"),
        ("---\ndraft: false\npublished: 2026-11-03\n---", "active"),
        ("---\ndraft: true\nstatus: active\n---", "active"),
    ],
)
def test_a_page_that_its_site_does_not_publish_is_a_draft(folder, front, status):
    reading = folder.write({"a.md": f"{front}\n# A\n\nGrow it.\n"}).read("a")
    assert reading["status"] == status
    assert any("is a draft" in warning for warning in reading["warnings"]) == (status == "draft")

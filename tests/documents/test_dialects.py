"""The Markdown of docs sites: what counts as a heading, a command, a link and prose."""

import pytest

from runbook_gateway.documents.commands.finding import commands_in
from runbook_gateway.documents.comparing.comparison import compare, successor_of
from runbook_gateway.documents.dialects import dialect_of
from runbook_gateway.documents.document import parse_document

STEP = "See [backups](backups.md).\n\n```sh\nkubectl delete jobs --all\n```\n"


def parsed(text, path="a.md"):
    return parse_document(text.encode(), dialect_of(path))


def indented(text, spaces=4):
    return "".join(" " * spaces + line for line in text.splitlines(keepends=True))


def hrefs(document):
    return [link.href for link in document.outline.links]


@pytest.mark.parametrize(
    "text, path",
    [
        ("!!! danger\n\n" + indented(STEP), "a.md"),
        ('Before.\n???+ note "Why"\n\n\n' + indented(STEP), "a.md"),
        ('=== "One"\n    Nothing.\n=== "Two"\n' + indented(STEP), "a.md"),
        ("1. First\n\n" + indented('=== "A"\n\n' + indented("!!! tip\n" + indented(STEP))), "a.md"),
        (f":::danger Careful\n{STEP}:::\n", "a.md"),
        ("Wait[^1].\n\n[^1]: Roughly\n\n" + indented(STEP), "a.md"),
        (f"<Tabs>\n  <TabItem value='a' on={{() => 1}}>\n{indented(STEP)}  </TabItem>\n</Tabs>\n", "a.mdx"),
        (f"import Tabs from '@theme/Tabs';\n\n<Tabs\n  values={{[{{a: 1}}]}}>\n{indented(STEP)}</Tabs>\n", "a.md"),
        (f"<details>\n<summary>More</summary>\n{STEP}</details>\n", "a.mdx"),
        (f"<% if x %>\n{STEP}<% end %>\n", "a.html.md.erb"),
    ],
)
def test_commands_and_links_count_inside_any_container(text, path):
    document = parsed(text, path)
    assert list(commands_in(document.markdown())) == ["kubectl delete jobs --all"]
    assert hrefs(document) == ["backups.md"]
    assert document.body == text


@pytest.mark.parametrize(
    "text, path",
    [
        ("import Chart from './gizmo.js';\nexport const a = `rm -rf gizmo`;\n\nWords.", "a.mdx"),
        ('Words <Card icon="gizmo.md" text={`rm -rf [a](b)`} />.\n\n{/* [gizmo](gone.md)\n\n# x */}', "a.mdx"),
        ("<%\n# gizmo\n`rm -rf /`\n\n[a](b)\n%>\nWords <%= link_to '[gizmo](x)' %>.", "a.md.erb"),
        ("Words https://example.com/<%= gizmo %>\n\n[x](<%= url %>)", "a.md.erb"),
        ('Words.\n\n--8<-- "gizmo.md"\n\n--8<--\ngizmo/a.md\n--8<--\n\n{% include "[gizmo](x)" %}', "a.md"),
        ("Words.\n\n[!INCLUDE [gizmo](~/gizmo.md)]\n{{#include gizmo.md}}", "a.md"),
        ('Words.\n{{< gizmo "https://example.com/a" >}}', "a.md"),
    ],
)
def test_imports_components_and_tags_are_not_prose_links_or_commands(text, path):
    document = parsed(text, path)
    assert list(commands_in(document.markdown())) == []
    assert hrefs(document) == []
    assert document.outline.sections == ()
    assert "gizmo" not in document.prose()
    assert document.prose().index("Words") == text.index("Words")


@pytest.mark.parametrize("directive", ['{{% sql "a.sql" %}}', "{% include 'a.sql' %}", "--8<--\na.sql\n--8<--"])
def test_an_include_in_code_is_no_command_but_a_change_to_it_is_seen(directive):
    old = parsed(f"## Fix\n```sql\n{directive}\nVACUUM;\n```\n")
    assert list(commands_in(old.markdown())) == ["VACUUM;"]
    assert [change.change for change in compare(old, parsed(old.body.replace("a.sql", "b.sql"))).sections] == [
        "modified"
    ]


def test_shouting_is_no_admonition():
    assert list(commands_in(parsed("!!! CAREFUL !!!\n\n    rm -rf /x\n").markdown())) == ["rm -rf /x"]


@pytest.mark.parametrize(
    "text, anchor, title",
    [
        ("## Mitigation {#mitigate}", "mitigate", "Mitigation"),
        ('## Undo `it` { .wide #undo data-x="a b" }', "undo", "Undo it"),
        ("## Roll back\n{: #undo}", "undo", "Roll back"),
        ("## Roll back \\{#undo}", "undo", "Roll back"),
        ("## Roll back {: .no_toc}", "roll-back", "Roll back"),
        ("## Set ${name} to `{#a}`", "set-name-to-a", "Set ${name} to {#a}"),
        ('<div>\n  <H2 class="a">Undo &amp;\n <b>redo</b></H2>\n</div>', "undo--redo", "Undo & redo"),
        ("##\xa0Drain", "drain", "Drain"),
        ('=== "Linux"\n\n    ## Drain', "drain", "Drain"),
        ("<!-- <h2>Old</h2> -->\n\n<pre><h2>Example</h2></pre>\n\n## New", "new", "New"),
    ],
)
def test_headings_of_every_kind(text, anchor, title):
    assert [(section.anchor, section.title) for section in parsed(text).outline.sections] == [(anchor, title)]


@pytest.mark.parametrize(
    "tag, path",
    [("<%= current_page.data.title %>", "a.md.erb"), ("{frontMatter.title}", "a.mdx"), ("{{ page.title }}", "a.md")],
)
def test_a_heading_that_is_only_the_title_tag_has_the_pages_title(tag, path):
    [section] = parsed(f"---\ntitle: Disk full\n---\n# {tag}\n", path).outline.sections
    assert (section.title, section.anchor) == ("Disk full", "disk-full")
    assert parsed(f"# {tag}\n", path).title is None


@pytest.mark.parametrize(
    "anchor, own",
    [
        ("step-1-cordon", "step-1---cordon"),
        ("verifier", "vérifier"),
        ("fix_1", "fix-1"),
        ("1.-snapshot", "1-snapshot"),
        ("Latency(ms)", "latencyms"),
        ("latency%28ms%29", "latencyms"),
        ("anchor-404", "404"),
        ("markdown-header-fix", "fix"),
        ("fn:why", "404"),
        ("note", "404"),
        ("snapshot", None),
        ("fix-2", None),
    ],
)
def test_a_heading_answers_to_each_sites_anchor(anchor, own):
    titles = ["Step 1 - Cordon", "Vérifier", "Fix", "Fix", "1. Snapshot", "Latency(ms)", "404"]
    body = "".join(f"## {title}\n" for title in titles) + "A[^why]\n{: #note}\n\n[^why]: b\n"
    section = parsed(body).outline.section(anchor)
    assert (section and section.anchor) == own


def test_an_anchor_on_which_sites_disagree_names_nothing():
    # MkDocs gives a-b to the first, and GitLab to the second.
    assert parsed("## Á - B\n## A -- B\n").outline.section("a-b") is None


@pytest.mark.parametrize(
    "text, anchor, words",
    [
        ("<h2>Fix</h2>\n\nNew.\n\n## Fix\n\nOld.\n", "fix", "## Fix\n\nOld.\n"),
        ("## Fix\n!!! note\n\n    ## Fix\n\n## Fix\nOld.\n", "fix-1", "## Fix\nOld.\n"),
        ("## Fix {#a}\n## Fix\nOld.\n", "fix", "## Fix\nOld.\n"),
        ("## Other {#fix}\n## Fix\nOld.\n", "fix", "## Fix\nOld.\n"),
        ("## Fix {#a}\nOld.\n", "fix-a", "## Fix {#a}\nOld.\n"),
        ("## Fix\n\n<h2>Undo</h2>\n\nOld.\n", "fix", "## Fix\n\n<h2>Undo</h2>\n\nOld.\n"),
        ("+++\n# Fix\n+++\n## Fix\nOld.\n", "fix-1", "## Fix\nOld.\n"),
        ("<!-- a -->\n---\nowner: a\n---\nOld.\n", "owner-a", "Old.\n"),
    ],
)
def test_a_stored_citation_names_the_words_that_plain_commonmark_gave_it(text, anchor, words):
    document = parsed(text)
    assert document.text(document.outline.cited(anchor) or document.outline.section(anchor)) == words


def test_an_html_heading_ends_a_section_but_not_what_its_citation_vouches_for():
    old = parsed("## Fix\n\n<h2>Undo</h2>\n\nOld.\n\n## Call\n")
    assert old.text(old.outline.section("fix")) == "## Fix\n\n"
    assert successor_of(old.outline.cited("fix"), old, parsed(old.body + "Us.")).is_unchanged
    assert not successor_of(old.outline.cited("fix"), old, parsed(old.body.replace("Old", "New"))).is_unchanged


def test_a_table_too_large_to_parse_still_gives_up_its_headings_and_links(monkeypatch):
    monkeypatch.setattr("runbook_gateway.documents.markdown.blocks._MAX_TOKENS", 50)
    document = parsed("# A\n\n|a|b|\n|-|-|\n" + "|[x](x.md)|2|\n" * 20 + "\n## B\n")
    assert [section.anchor for section in document.outline.sections] == ["a", "b"]
    assert hrefs(document) == ["x.md"] * 20

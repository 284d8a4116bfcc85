"""What the seven built sites leave out: unknown generators and tags, DocFX, wikis, open fences and references."""

import json

import pytest
from support import ask, page

RESTART = "Run `opsctl restart`.\n"
SCRIPT = "one\ntwo\nthree\nfour\n"


def included(repo, **arguments):
    return [(item["path"], item["text"]) for item in repo.read("a", **arguments)["includes"]]


def rules_broken(repo):
    return [finding["rule"] for finding in repo.findings()]


def verifies(repo, command, **arguments):
    citation = repo.read("a", **arguments)["citation"]
    return repo.ask("verify_citation", citation=citation, command=command)["command_found"]


def with_generator(repo, name):
    repo.configure(sources=[{"path": "runbooks", "generator": name}])
    return repo


@pytest.mark.parametrize(
    "directive, text",
    [
        ("{{#include ../s.sh:2}}", "two\n"),
        ('--8<-- "s.sh:2"', "two\nthree\nfour\n"),
        ("{! s.sh !lines=1 3-4}", "one\nthree\nfour\n"),
        ("<!--@include: ../s.sh{,2}-->", "one\ntwo\n"),
        ("<<< ../s.sh{2}", SCRIPT),
        ("```{literalinclude} ../s.sh\n:start-at: two\n:lines: 2\n```", "three\n"),
        ("```{include} ../s.sh\n:start-line: 1\n:end-before: four\n:code: sh\n```", "two\nthree\n"),
        ("```{literalinclude} ../s.sh \n--- \nlines: 2 \n--- \n``` ", "two\n"),
        ("[!code-bash[](../s.sh#L2-L3)]", "two\nthree\n"),
        ("[!code-bash[Title](~/s.sh?range=1,4&highlight=1)]", "one\nfour\n"),
        ("[!code[](../s.sh?start=3)]", "three\nfour\n"),
        (':::code language="bash" source="../s.sh" range="2-3":::', "two\nthree\n"),
    ],
)
def test_with_no_generator_known_each_syntax_is_read_as_its_own_generator_reads_it(repo, directive, text):
    repo.commit({"a.md": page("A", directive), "../s.sh": SCRIPT})
    assert included(repo) == [("s.sh", text)]
    assert (repo.read("a")["warnings"], rules_broken(repo)) == ([], [])


@pytest.mark.parametrize(
    "script",
    [
        "# <drain-all>\nall\n# </drain-all>\n# <drain>\none\n# </drain>\nrest\n",
        "#region drain-all\nall\n#endregion\n#region drain\none\n#endregion\nrest\n",
    ],
)
@pytest.mark.parametrize("directive", ["[!code-sh[](s.sh#drain)]", ':::code source="s.sh" id="drain":::'])
def test_docfx_takes_a_named_part(repo, script, directive):
    repo.commit({"a.md": page("A", directive), "s.sh": script, "../docfx.json": "{}"})
    assert included(repo) == [("runbooks/s.sh", "one\n")]


@pytest.mark.parametrize(
    "directive",
    [
        "{{#include ../s.sh:gone}}",
        "<<< ../s.sh#gone",
        "```{literalinclude} ../s.sh\n:start-after: gone\n```",
        "```{literalinclude} ../s.sh\n:lines: many\n```",
        "```{literalinclude} ../s.sh\n:pyobject: gone\n```",
    ],
)
def test_a_part_that_is_not_there_never_gives_the_whole_file(repo, directive):
    repo.commit({"a.md": page("A", directive), "../s.sh": SCRIPT})
    assert (included(repo), rules_broken(repo)) == ([], ["broken-include"])


def test_sphinx_takes_a_python_object(repo):
    script = "import os\n\n\nclass A:\n    def keep(self):\n        pass\n\n    def drop(self):\n        pass\n"
    repo.commit({"a.md": page("A", "```{literalinclude} s.py\n:pyobject: A.keep\n```"), "s.py": script})
    assert included(repo) == [("runbooks/s.py", "def keep(self):\n    pass\n")]


def test_vitepress_takes_what_stands_under_a_heading(repo):
    text = "## Drain {#go}\n\n```sh\n# first\nopsctl drain\n```\n\n## Delete\n\nAll of it.\n"
    repo.commit({"a.md": page("A", "<!--@include: ../i.md#go-->"), "../i.md": text})
    assert included(repo) == [("i.md", "\n```sh\n# first\nopsctl drain\n```\n\n")]


def test_a_glob_leaves_out_what_it_excludes_and_notices_a_new_file(repo):
    directive = '{% include-markdown "../parts/*.md" exclude="../parts/b*" %}'
    repo.commit({"a.md": page("A", directive), **dict.fromkeys(["../parts/a.md", "../parts/b.md"], RESTART)})
    runtime = repo.runtime()
    repo.commit({"../parts/c.md": RESTART, "../parts/deeper/d.md": RESTART})
    runtime.reload()
    reading = ask(runtime.snapshot.view(None), "read_runbook", service="a")
    assert [item["path"] for item in reading["includes"]] == ["parts/a.md", "parts/c.md"]


@pytest.mark.parametrize(
    "directive, served, rival",
    [
        ('--8<-- "restart.md"', "restart.md", "runbooks/a/restart.md"),
        ("{% include restart.md %}", "_includes/restart.md", "runbooks/a/restart.md"),
        ('{{% include "restart.md" %}}', "content/restart.md", "runbooks/a/restart.md"),
    ],
)
def test_an_include_that_could_mean_two_files_names_both(repo, directive, served, rival):
    repo.commit({"a/index.md": page("A", directive), f"../{served}": RESTART, f"../{rival}": "Another.\n"})
    [warning] = repo.read("a")["warnings"]
    assert included(repo) == [(served, RESTART)]
    assert f"could mean {served} or {rival}" in warning
    assert rules_broken(repo) == ["ambiguous-include"]


def test_a_hidden_file_is_no_rival(repo):
    repo.write({"a.md": page("A", '--8<-- "vault/s.sh"'), "vault/keys.md": page("Keys"), "vault/s.sh": "hidden\n"})
    repo.commit({"../vault/s.sh": SCRIPT})
    assert repo.read("a")["warnings"]
    assert ask(repo.view("a"), "read_runbook", service="a")["warnings"] == []


def test_the_generator_key_and_new_settings_change_how_a_page_is_read(repo):
    repo.commit({"a.md": page("A", "{% include restart.md %}"), "../_includes/restart.md": RESTART})
    runtime = repo.runtime()
    repo.commit({"restart.md": "Another.\n"})
    assert included(with_generator(repo, "jekyll")) == [("_includes/restart.md", RESTART)]
    assert repo.read("a")["warnings"] == []
    assert included(with_generator(repo, "plain")) == []

    repo.commit({"../book.toml": "[book]\nsrc = 'runbooks'\n"})
    runtime.reload()
    assert ask(runtime.snapshot.view(None), "read_runbook", service="a")["includes"] == []


@pytest.mark.parametrize(
    "tag",
    [
        '{% embed "../scripts/stop.sh" %}',
        '{{ read_file("scripts/stop.sh") }}',
        '```sh\n{{ read_file("scripts/stop.sh") }}\n```',
        "```sh file=../scripts/stop.sh\n```",
        "```{program-source} ../scripts/stop.sh\n```",
        "```{csv-table}\n:file: ../scripts/stop.sh\n```",
        "```{eval-rst}\n.. literalinclude:: ../scripts/stop.sh\n```",
        "@[code](../scripts/stop.sh)",
        '<Snippet file="scripts/stop.sh" />',
        "!include ../scripts/stop.sh",
        "include::../scripts/stop.sh[]",
    ],
)
def test_an_unknown_tag_that_names_a_file_is_warned_of_and_diff_reports_the_file(repo, tag):
    repo.commit({"a.md": page("A", f"## Fix\n\n{tag}\n\n## Call\n\nUs."), "../scripts/stop.sh": "opsctl stop\n"})
    [warning] = repo.read("a")["warnings"]
    assert "stop.sh" in warning and "does not know" in warning
    assert (included(repo), verifies(repo, "opsctl stop")) == ([], False)
    assert not [warning for warning in repo.read("a", section="call")["warnings"] if "stop.sh" in warning]

    repo.write({"../scripts/stop.sh": "opsctl purge --all\n"})
    [change] = json.loads(repo.cli("diff", "--base", "main", "--format", "json").stdout)["changes"]
    assert change["sections"] == [{"anchor": "fix", "change": "modified"}]
    assert change["commands"]["added"] == ["opsctl purge --all"]


def test_another_generators_include_is_an_unknown_tag(repo):
    with_generator(repo, "hugo").commit({"a.md": page("A", '--8<-- "s.sh"'), "../s.sh": SCRIPT})
    assert (included(repo), rules_broken(repo)) == ([], ["include-not-served"])


@pytest.mark.parametrize(
    "text",
    [
        '{% embed "gone.sh" %}',
        '`{% embed "s.sh" %}`',
        '<!-- {% embed "s.sh" %} -->',
        '```sh title="s.sh"\nls\n```',
        '```yaml\nrun: {{ lookup("file", "s.sh") }}\n```',
        "````\n```{literalinclude} s.sh\n```\n<<< s.sh\n````",
        '{% set script = "s.sh" %}',
        ":::tip Run s.sh\n:::",
        '{% embed "logo.bin" %}',
    ],
)
def test_a_tag_that_includes_no_text_file_gets_no_warning(repo, text):
    repo.commit({"a.md": page("A", text), "s.sh": SCRIPT, "logo.bin": b"\0\xff"})
    assert repo.read("a")["warnings"] == []


@pytest.mark.parametrize(
    "text",
    [
        "{% comment %}\n```sh\nopsctl restart\n```\n{% endcomment %}",
        "- Wait.\n  {%- comment -%} `opsctl restart` {%- endcomment -%}",
        "% Run `opsctl restart`.",
        "{/* Run `opsctl restart`. */}",
        "{{% comment %}}`opsctl restart`{{% /comment %}}",
        "<details>\n<!--\n\n```sh\nopsctl restart\n```\n\n-->\n</details>",
        "import Restart from './_restart.mdx';",
        "```sh\nopsctl restart # [!code --]\n```",
    ],
)
def test_what_a_site_drops_is_no_command_even_if_the_generator_is_not_known(repo, text):
    repo.commit({"a.md": page("A", f"{text}\n\nRun `opsctl stop`."), "_restart.mdx": RESTART})
    assert (verifies(repo, "opsctl restart"), verifies(repo, "opsctl stop")) == (False, True)
    assert text in repo.read("a")["text"]


@pytest.mark.parametrize(
    "text",
    [
        "Try:\n\n    % opsctl restart `hostname`",
        "```console\n% opsctl restart `hostname`\n```",
        "Write `{% comment %}` first.\n\n```sh\nopsctl restart `hostname`\n```\n\nThen `{% endcomment %}`.",
        "```sh\nopsctl \\\n  # highlight-next-line\n  restart `hostname`\n```",
        "```{bash}\nopsctl restart `hostname`\n```",
        "1. First\n\n   {% highlight sh %}\nopsctl restart `hostname`\n   {% endhighlight %}",
        "```sh\nopsctl \\\n  --old \\ # [!code --]\n  restart `hostname`\n```",
    ],
)
def test_what_only_looks_dropped_is_still_a_command(repo, text):
    repo.commit({"a.md": page("A", text)})
    assert verifies(repo, "opsctl restart `hostname`")


def test_the_reserved_characters_of_a_stand_in_are_only_text(repo):
    repo.commit({"a.md": page("A \ufdd17\ufdd2", "@\ufdd099\ufdd2 {% comment %}x{% endcomment %}")})
    assert len(repo.read("a")["sections"]) == 1


HIGHLIGHTED = "## Fix\n\n{% highlight sh %}\n# First\nopsctl stop\n{% endhighlight %}\n\nThen `opsctl start`.\n\n"


def test_a_section_that_a_false_heading_once_cut_short_gets_a_citation_of_its_own(repo):
    repo.commit({"a.md": HIGHLIGHTED + "## Call\n\nUs.\n"})
    reading = repo.read("a", section="fix")
    earlier = reading["citation"].removesuffix("~whole")
    assert (reading["text"], repo.verify(reading["citation"])["text"]) == (HIGHLIGHTED, HIGHLIGHTED)
    assert repo.verify(earlier)["text"] == "## Fix\n\n{% highlight sh %}\n"
    assert verifies(repo, "opsctl start", section="fix")

    repo.commit({"a.md": HIGHLIGHTED + "## Call\n\nThem.\n"})
    checked = repo.verify(reading["citation"])
    assert (checked["status"], checked["current_citation"][-10:]) == ("section_unchanged", "#fix~whole")
    repo.commit({"a.md": HIGHLIGHTED.replace("start", "purge")})
    assert repo.verify(reading["citation"])["status"] == "superseded"


def test_a_comment_in_an_included_script_does_not_end_the_section(repo):
    body = "## Fix\n\n{% highlight sh %}\n{% include s.sh %}\n{% endhighlight %}\n\nThen `opsctl start`."
    repo.commit({"a.md": page("A", body), "../_includes/s.sh": "# Fix\nopsctl stop\n"})
    assert verifies(repo, "opsctl stop", section="fix") and verifies(repo, "opsctl start", section="fix")


def test_an_earlier_citation_of_a_file_that_the_site_does_not_show_opens_but_vouches_for_nothing(repo):
    repo.write({"a/index.md": page("A", "{% include restart.sh %}"), "../_includes/restart.sh": "opsctl stop\n"})
    repo.commit({"a/restart.sh": "opsctl purge\n", "a/other.sh": "opsctl other\n", "../_config.yml": "title: Ops"})

    def cited(name, digest=None):
        path = f"runbooks/a/{name}"
        return f"a?file={path}@{digest or repo.git('rev-parse', f'HEAD:{path}')[:12]}"

    checked = repo.verify(cited("restart.sh"))
    assert (checked["status"], checked["text"]) == ("withdrawn", "opsctl purge\n")
    assert not repo.ask("verify_citation", citation=cited("restart.sh"), command="opsctl purge")["command_found"]
    assert repo.verify(cited("restart.sh", "0" * 12))["error"] == "unknown_file"
    assert repo.verify(cited("other.sh"))["error"] == "unknown_file"


@pytest.mark.parametrize("section", ["drain-it", "Drain it"])
def test_an_included_heading_gives_the_section_that_holds_it(repo, section):
    repo.commit({"a.md": page("A", '## Fix\n\n--8<-- "i.md"\n\n## Call\n\nUs.'), "../i.md": "### Drain it\n\nNow.\n"})
    assert repo.read("a", section=section) == repo.read("a", section="fix")


@pytest.mark.parametrize(
    "text, line",
    [
        ("```sh\nopsctl stop\n\n## Next\n\n```sh\nopsctl purge\n```", 5),
        ("Wait.\n\n~~~\nopsctl stop", 7),
        ("1. Stop it.\n   ```sh\n   opsctl stop\n2. Wait.", 6),
        ("````md\n```sh\nopsctl stop\n```\n````", None),
        ("```sh\n```", None),
        ("Term\n: ```sh\n  opsctl stop\n  ```", None),
        ('=== "Linux"\n\n    ```sh\n{% if a %}\n    opsctl stop\n{% endif %}\n    ```', None),
        ("> ```sh\n> opsctl stop\n> ```", None),
    ],
)
def test_a_fence_that_is_never_closed(repo, text, line):
    repo.commit({"a.md": page("A", f"## Fix\n\n{text}").rstrip()})
    assert [(found["rule"], found["line"]) for found in repo.findings()] == [("unclosed-fence", line)] * bool(line)
    assert (f"line {line} is never closed" in " ".join(repo.read("a", section="fix")["warnings"])) == bool(line)


def test_a_section_has_the_urls_that_are_defined_elsewhere(repo):
    used = "[The board][Load], [logs], [traces][], ![a graph][graph], [here][near], `[unused]` and [unused](x.md)."
    names = ["load", "logs", "graph", "unused", "included"]
    defined = "".join(f"[{name}]: https://example.com/{name}\n" for name in names)
    body = f'## Look\n\n{used}\n\n[near]: /near\n\n--8<-- "i.md"\n\n## Links\n\n{defined}\n--8<-- "links.md"'
    repo.commit({"a.md": page("A", body), "../i.md": "See [included].\n", "../links.md": "[traces]: /traces\n"})

    references = repo.read("a", section="look")["references"]

    urls = {name: f"https://example.com/{name}" for name in names if name != "unused"}
    assert references == urls | {"traces": "/traces"}
    assert repo.read("a")["references"] == {}


def test_an_azure_wiki_links_to_a_file_by_its_very_name(repo):
    repo.commit({"a.md": page("A", "[x](./Fail%2Dover.md)"), "Fail%2Dover.md": page("Failover"), ".order": "a"})
    assert [link["service"] for link in repo.read("a")["links"]] == ["fail%2dover"]
    assert rules_broken(repo) == []


@pytest.mark.parametrize(
    "settings, link, rules",
    [
        ("project = 'Ops'", "{ref}`in-rst` [x](#in-rst) {doc}`../old`", []),
        ("project = 'Ops'", "{ref}`in-markdown`", []),
        ("project = 'Ops'", "{ref}`gone`", ["broken-link"]),
        ("extensions = ['sphinx.ext.intersphinx']", "{ref}`gone` [x](gone.md)", ["broken-link", "uncertain-link"]),
        ("import subprocess\nproject = 'Ops'", "{doc}`cli/gone` [x](gone.md)", ["uncertain-link"] * 2),
    ],
)
def test_a_label_may_lie_outside_the_source(repo, settings, link, rules):
    rest = {"../conf.py": settings, "../old.rst": ".. _in-rst:\n\nOld\n===\n", "../b.md": "(in-markdown)=\n# B"}
    repo.commit({"a.md": page("A", link), **rest})
    assert sorted(rules_broken(repo)) == rules


def test_a_hidden_pages_label_leads_nowhere(repo):
    repo.commit({"a.md": page("A", "{ref}`unseal`"), "vault.md": page("Vault", "(unseal)=\n## Open it")})
    assert [(link["service"], link["section"]) for link in repo.read("a")["links"]] == [("vault", "unseal")]
    assert [link["service"] for link in ask(repo.view("a"), "read_runbook", service="a")["links"]] == [None]


def test_a_page_outside_the_source_is_known_by_its_permalink(repo):
    links = "[x]({{ site.baseurl }}/team/) [y]({{ site.baseurl }}/gone/)"
    repo.commit({"a.md": page("A", links), "../about.md": page("Us", permalink="/team/"), "../_config.yml": "a: b"})
    [finding] = repo.findings()
    assert "/gone/" in finding["message"]


@pytest.mark.parametrize("settings", ["config.yaml", "hugo.yaml"])
def test_hugo_is_one_generator_whatever_its_settings_are_called(repo, settings):
    repo.commit({"a.md": page("A", "[x](../guide/gone/)"), f"../{settings}": "baseURL: /\ncontentDir: runbooks"})
    assert rules_broken(repo) == ["uncertain-link"]


def test_a_page_that_only_redirects_says_where(repo):
    repo.commit({"a.md": "---\nredirect_to: https://example.com/new\n---\n", "b.md": page("B")})
    assert "https://example.com/new" in repo.read("a")["message"]
    assert rules_broken(repo) == ["unsupported-format"]


def test_an_include_that_the_build_writes_is_no_error(repo):
    body = "```{include} ../built/table.md\n```\n\n```{include} ../gone.md\n```"
    repo.commit({"a.md": page("A", body), "../myst.yml": "version: 1", "../.gitignore": "built/"})
    assert sorted(rules_broken(repo)) == ["broken-include", "include-not-served"]


def test_a_missing_include_says_where_it_was_looked_for(repo):
    repo.commit({"a.md": page("A", "{% include restart.sh %}"), "restart.sh": SCRIPT})
    assert "'restart.sh' is missing at '_includes/restart.sh'" in repo.read("a")["warnings"][0]

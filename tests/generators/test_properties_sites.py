"""Seeded pages that mix every generator's syntax, well formed or not, read as each generator's."""

import re

from hypothesis import example, given
from hypothesis import strategies as st

from runbook_gateway.documents.directives import find_directives
from runbook_gateway.documents.document import parse_page
from runbook_gateway.generators.jekyll import Jekyll
from runbook_gateway.generators.site import Site
from runbook_gateway.generators.table import GENERATORS
from runbook_gateway.generators.unknown import UNKNOWN

PIECES = [
    *("# Fix", "## Fix {#fix}", "<h2>Fix</h2>", "{#fix}", "(fix)=", "---", "- ", "> ", ": ", "    ", "`", "\\", "x"),
    *("```", "```sh", "~~~", "```{note}", "````{tab-set}", "````", ":::", ":::{code-block} sh", ":name: a", "!!! note"),
    *("{% highlight sh %}", "{% endhighlight %}", "{% comment %}", "{% endcomment %}", "{% raw %}", "{% endraw %}"),
    *("{{< highlight sh >}}", "{{< /highlight >}}", '[x]({{< ref "a" >}})', "[x]({{ site.baseurl }}/a)", "{ref}`a`"),
    *("{% include a.md %}", '--8<-- "a.md"', "--8<--", "a.md", "{{#include a.md}}", "<<< a.sh", "```{include} a.md"),
    *("<!--", "-->", "<!--@include: a.md-->", "{/*", "*/}", "% ", "<%#", "%>", "# [!code --]", "```{toctree}"),
    *("import A from './a.md'", "<A />", "<CodeBlock>", "</CodeBlock>", "```mdx-code-block", "[a]: b", "<div>"),
]
bodies = st.lists(st.tuples(st.sampled_from(PIECES), st.sampled_from(["\n", "\n", "\n\n", " ", ""])), max_size=14).map(
    lambda pieces: "".join(piece + gap for piece, gap in pieces)
)
sites = st.sampled_from([UNKNOWN, UNKNOWN, UNKNOWN, Site(), *(generator() for generator in GENERATORS)])
paths = st.sampled_from(["a.md", "a.md", "a.mdx", "a.md.erb"])


@given(bodies, paths, sites)
def test_no_stand_in_shows_and_every_offset_lies_in_the_page(body, path, site):
    document = parse_page(body.encode(), path, site)
    blocks = document.markdown().blocks
    outline = document.outline

    texts = [text for block in blocks for text in (block.text, block.written, block.info)]
    texts += [section.title for section in outline.sections] + [link.href + link.target for link in outline.links]
    assert not re.search("[\ufdd0-\ufdd2]", "".join(texts))
    for stretch in (*blocks, *outline.markup, *find_directives(document)):
        assert 0 <= stretch.start <= stretch.end <= len(document.body)
    assert len(document.prose()) == len(document.body)


@given(bodies, paths, sites)
def test_a_sections_citation_covers_all_that_is_read(body, path, site):
    outline = parse_page(body.encode(), path, site).outline
    for section in filter(lambda section: section.anchor, outline.sections):
        cited = outline.cited(section.in_citation) or outline.section(section.in_citation)
        assert cited.start == section.start and cited.end >= section.end


@example("     > \n", UNKNOWN)
@given(bodies, st.sampled_from([UNKNOWN, Jekyll()]))
def test_nothing_in_a_liquid_comment_is_an_include_a_heading_or_code(body, site):
    inside = re.sub(r"\{% (end)?(comment|raw) %\}", "", body)
    document = parse_page(f"{{% comment %}}\n{inside}\n{{% endcomment %}}\n".encode(), "a.md", site)
    assert (find_directives(document), document.outline.sections) == ((), ())
    assert [block for block in document.markdown().blocks if block.text.strip()] == []

"""Whether some words really stand in a text."""

import pytest

from runbook_gateway.documents.quotes import contains_quote


@pytest.mark.parametrize(
    "text, quote",
    [
        ("Restart the\n  pool now.", "the pool"),
        ("Restart the pool.", "Restart\nthe   pool."),
        ("> Restart the\n> > pool.", "Restart the pool"),
        ("Restart the pool.", "> Restart the pool."),
        ("kubectl get \\\n  pods", "kubectl get pods"),
        ("kubectl get \\\n  pods", "get \\ pods"),
        ("cafe\u0301", "café"),
        ("请重启\n服务器", "重启服务"),
        ("replicas=10, then replicas=1, then replicas=12", "replicas=1"),
        ("replicas=1, then replicas=10", "replicas=1"),
        ("--a --", "-a"),
        ("x-- -", "- -"),
        ("a", "a"),
    ],
)
def test_wrapping_and_spacing_do_not_matter(text, quote):
    assert contains_quote(text, quote)


@pytest.mark.parametrize(
    "text, quote",
    [
        ("replicas=10", "replicas=1"),
        ("unsafe", "nsafe"),
        ("unsafe", "safe"),
        ("Restart the pool.", "restart the pool."),
        ("Restart the pool.", "Restart pool."),
        ("Restart the pool.", " "),
    ],
)
def test_anything_else_does(text, quote):
    assert not contains_quote(text, quote)


@pytest.mark.parametrize(
    "text, quote, found",
    [
        ("Set max\\_workers to 4.", "Set max_workers to 4.", True),
        ("Set max\\_workers to 4.", "max\\_workers", True),
        ("| Wait until lag &lt; 5 \\| 6 |\n|---|", "lag < 5 | 6", True),
        ("Run `rm \\*` there.", "rm *", False),
        ("```\nrm \\*\n```", "rm *", False),
    ],
)
def test_markdowns_escapes_are_no_part_of_the_words_outside_code(text, quote, found):
    assert contains_quote(text, quote) is found


def test_a_script_has_no_escapes_of_markdowns():
    assert not contains_quote("rm \\*", "rm *", is_markdown=False)

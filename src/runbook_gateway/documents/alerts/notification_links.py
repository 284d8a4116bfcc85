"""The links in a notification, and which of them say that they are a runbook's."""

import re

_MAX_RUNBOOK_LINKS = 10
_SLACK_LINK = re.compile(r"<(\w++://[^\s<>|]++)(?:\|([^<>]*+))?>")
_MARKDOWN_LINK = re.compile(r"\[([^\[\]\n]{0,100}+)\]\(([^\s()]++)\)")
_URL = re.compile(r"(?:https?|runbook)://[^\s<>\"|`]+")
_RUNBOOK_WORD = re.compile(r"(?i)(?:run|play) ?book")
# `Runbook: URL`, `*Runbook:* URL`, `runbook_url = URL`, `"playbook": "URL"`
_LABELLED_URL = re.compile(rf"""(?i:book(?:[ _]?(?:url|link))?)[\s*_:="'<\]\[(-]{{1,8}}({_URL.pattern})""")
# In JSON that is cut short or malformed, where a link may also be a path.
_QUOTED_LINK = re.compile(r'book(?:_url)?": ?"([^"\\\n]++)"')


def runbook_links(text: str) -> tuple[str, ...]:
    """Lists the links that say they are a runbook's. Any other may be a dashboard's, and look like one by accident."""
    if _URL.fullmatch(bare_link(text)):
        return (bare_link(text),)
    if "book" not in text.lower():
        return ()
    links = [url for url, words in _SLACK_LINK.findall(text) if _RUNBOOK_WORD.search(words)]
    links += [url for words, url in _MARKDOWN_LINK.findall(text) if _RUNBOOK_WORD.search(words)]
    return _tidied(links + _LABELLED_URL.findall(text) + _QUOTED_LINK.findall(text))[:_MAX_RUNBOOK_LINKS]


def all_links(text: str) -> tuple[str, ...]:
    return _tidied(_URL.findall(text)) if "://" in text else ()


def bare_link(link: str) -> str:
    """Removes Slack's `<url|Runbook>` or Markdown's `[Runbook](url)` from around a link."""
    link = link.strip()
    slack = _SLACK_LINK.fullmatch(link)
    if slack:
        return _unescaped(slack[1])
    markdown = _MARKDOWN_LINK.fullmatch(link)
    return markdown[2] if markdown else link


def without_links(text: str) -> str:
    """Keeps each link's words and drops its URL, whose parts may spell a name by accident."""
    if "://" in text:
        text = _SLACK_LINK.sub(lambda link: f"{link[2] or ''}\n", text)
        text = _MARKDOWN_LINK.sub(lambda link: link[1], text)
        text = _URL.sub("", text)
    return _unescaped(text)


def _unescaped(text: str) -> str:
    """Slack escapes these three, and nothing else."""
    if "&" not in text:
        return text
    return text.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&")


def _tidied(links: list[str]) -> tuple[str, ...]:
    """Removes the punctuation of the sentence around each link."""
    tidied: dict[str, None] = {}
    for link in links:
        link = _unescaped(link).rstrip(".,;:!?'*]")
        if "(" not in link:
            link = link.rstrip(").")
        tidied[link] = None
    return tuple(tidied)

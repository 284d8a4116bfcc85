"""A notification as its reader sees it, without a mail's encoding or HTML's tags."""

import html
import re

_HEADER = re.compile(r"[\w-]++:? ")
_MIME_HEADER = re.compile(r"^Content-(?:Type|Transfer-Encoding): ", re.IGNORECASE | re.MULTILINE)
_SIGN_OF_HTML = re.compile(r"<br\b|</(?:p|div|td|li|a|b|strong|span)>", re.IGNORECASE)
_STYLE_SHEET = re.compile(r"<style\b[^<>]*+>[^<]*+", re.IGNORECASE)
_LINK = re.compile(r"""<a\s[^<>]{0,500}?href=["']?(\w++://[^\s"'<>]++)[^<>]*+>([^<]*+)""", re.IGNORECASE)
_TAG = re.compile(r"<[/!]?([a-zA-Z][a-zA-Z\d]*+)(?:[\s/][^<>]*+)?>")
# Chat programs put these in long names, so that lines can break there.
_ZERO_WIDTH = re.compile("[\xad\u200b\u2060]")
_INLINE_TAGS = ("a", "b", "i", "u", "em", "strong", "code", "span", "font")


def plain_text(text: str) -> str:
    """A link keeps its address, in Slack's form: `<https://…|Runbook>`."""
    text = with_plain_line_ends(text)
    if _HEADER.match(text) and _MIME_HEADER.search(text.partition("\n\n")[0]):
        text = _from_mail(text)
    if "<" in text and _SIGN_OF_HTML.search(text):
        text = _from_html(text)
    return text if text.isascii() else _ZERO_WIDTH.sub("", text.replace("\xa0", " "))


def with_plain_line_ends(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def _from_mail(source: str) -> str:
    """A mail's source breaks its lines anywhere, even inside a name."""
    # Few notifications need these, and they are slow to import.
    from email import message_from_bytes, policy

    try:
        mail = message_from_bytes(source.encode(errors="replace"), policy=policy.default)
        bodies = [part.get_content() for part in mail.walk() if part.get_content_maintype() == "text"]
        return with_plain_line_ends("\n".join([f"Subject: {mail['subject'] or ''}", *bodies]))
    except Exception:
        # The parser has no one exception for a malformed mail, which is still worth reading as text.
        return source


def _from_html(source: str) -> str:
    text = _STYLE_SHEET.sub("", source)
    text = _LINK.sub(r"&lt;\1|\2&gt;", text)
    text = _TAG.sub(lambda tag: "" if tag[1].lower() in _INLINE_TAGS else "\n", text)
    return html.unescape(text)

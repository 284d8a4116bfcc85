"""Whether the words before a code block say that it is output."""

import re

_CHARS_JUDGED = 200
_OUTPUT = r"(?:output|result|response)s?"
_SAYS_SO = re.compile(
    rf"""^(?:(?:the|an?|this|here\ is|here's|example|sample|expected|typical|successful|its|command|of)\ )*{_OUTPUT}
          (?:\ (?:example|is|will\ be|should\ be|would\ be))?(?:\ \(.*\))?$
       | \b(?:example|sample|expected|typical)\ (?:\w+\ )?output\b
       | \b(?:{_OUTPUT}|errors?|messages?)\b.{{0,40}}\b(?:like|similar\ to|resembles?|as\ follows|along\ the\ lines\ of)
          (?:\ (?:this|these|that|so|below|the\ following|the\ one\ below))?$
       | \bfollowing\ (?:{_OUTPUT}|errors?|(?:error\ )?messages?)$
       | \b(?:(?:should|will|'ll|may|might)\ (?:see|get|print|return|output|show)|prints|returns|outputs|fails\ with)
          (?:\ something)?(?:\ (?:like|similar\ to))?(?:\ (?:this|the\ following))?$""",
    re.VERBOSE,
)
_ASKS_TO_RUN = re.compile(r"\b(?:run|execute|use|try|type|enter|following (?:command|query|script))\b")


def introduces_output(words: str, *, is_heading: bool) -> bool:
    """ "Example output:" does, while "Run this and check the output:" does not."""
    plain = " ".join(re.sub(r"[*_]", "", words[-_CHARS_JUDGED:].lower()).split()).rstrip(":.… ")
    sentence = plain.rpartition(". ")[2]
    # As a heading, "Response" means what the responder does.
    if is_heading and "output" not in sentence:
        return False
    found = _SAYS_SO.search(sentence)
    return found is not None and not _ASKS_TO_RUN.search(sentence, found.start())

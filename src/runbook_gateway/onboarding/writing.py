"""A draft as a short, commented runbook-gateway.yaml."""

import re
import sys

import yaml

from runbook_gateway.onboarding.drafting import Draft, SourceDraft

_NEEDS_NO_QUOTES = re.compile(r"[A-Za-z/][\w./-]*(?:://[\w./-]+)?", re.ASCII)


def as_yaml(draft: Draft) -> str:
    lines = [
        "# Runbook Gateway's settings. Paths are from this file. `runbook-gateway schema config` has every key.",
        "",
    ]
    lines += ["# Where the runbooks are.", "sources:"]
    for source in draft.sources:
        lines += _source_lines(source, is_named=len(draft.sources) > 1)

    lines += ["", "# Alert rules, so that an alert's name finds the runbook that its rule links to."]
    if draft.alert_rules:
        lines.append("alert_rules:")
        lines += [f"  - {_path(path)}" for path in draft.alert_rules]
    else:
        lines.append("# alert_rules: [monitoring/]")

    lines += ["", "# Keep what on-call looked for, so that `runbook-gateway report` can show what was not found."]
    lines.append("# usage_log: ~/.local/state/runbook-gateway/usage.jsonl")
    return "\n".join(lines) + "\n"


def _source_lines(source: SourceDraft, is_named: bool) -> list[str]:
    lines = []
    if is_named:
        lines.append(f"name: {_text(source.name)}")
    if source.pages:
        lines.append("pages:  # other files of the folder are served only if one of these links to or includes them")
        lines += [f"  - {_text(glob)}" for glob in source.pages]
    if source.prefix:
        lines.append(f"prefix: {_text(source.prefix)}  # keeps its IDs apart from another source's")
    if source.site_url:
        lines.append(f"site_url: {_text(source.site_url)}  # where it is published")
    if source.owner_key:
        lines.append(f"owner_key: {_text(source.owner_key)}  # the front matter key that names a page's owner")
    if source.exclude:
        lines.append("exclude:")
        lines += [f"  - {_text(glob)}  # {reason}" for glob, reason in source.exclude.items()]
    if source.suggested_files:
        lines.append("# Runbooks link to these files outside the folder. Uncomment to let assistants read them.")
        lines.append(f"# files: [{', '.join(map(_text, source.suggested_files))}]")
    return [f"  - path: {_path(source.path)}", *(f"    {line}" for line in lines)]


def _path(path: str) -> str:
    # At the start, ~ would mean a home folder.
    if path.startswith("~"):
        return _text(f"./{path}")
    return _text(path or ".")


def _text(text: str) -> str:
    """On one line, and read back as this very string by any YAML parser."""
    if _NEEDS_NO_QUOTES.fullmatch(text) and yaml.safe_load(text) == text:
        return text
    return yaml.safe_dump(text, default_style='"', allow_unicode=True, width=sys.maxsize).strip()

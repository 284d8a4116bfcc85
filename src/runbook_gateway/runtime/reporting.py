"""Telling the operator, in the log, what is not being served."""

import logging

from runbook_gateway.catalog.catalog import Catalog

logger = logging.getLogger(__name__)


def _problems(catalog: Catalog) -> list[str]:
    lines = [
        f"Not served: {entry.fault.at(entry.path)}" for entry in (*catalog.entries, *catalog.rejected) if entry.fault
    ]
    # A remote that was never fetched is reported by its fetch, and only if that fails.
    lines += [catalog.describe_outage(source) for source in catalog.outages if source.tree or not source.is_remote]
    lines += [file.problem.at(file.path) for file in catalog.alert_rule_files if file.problem]
    return lines


def report(catalog: Catalog, before: Catalog | None = None) -> None:
    """Log what is newly wrong."""
    known = set(_problems(before)) if before else set()
    for line in _problems(catalog):
        if line not in known:
            logger.warning("%s", line)

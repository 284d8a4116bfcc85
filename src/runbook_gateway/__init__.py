"""Serve a team's Markdown runbooks to AI assistants, with cited revisions."""

__version__ = "0.3.0"

"""Docs generators: a module for each, which says how it is recognised and what it makes of a page."""

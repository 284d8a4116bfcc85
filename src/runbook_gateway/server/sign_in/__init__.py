"""Telling who a caller over HTTP is."""

"""Streamable HTTP: the routes, and the guards and limits in front of them."""

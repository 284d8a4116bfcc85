"""The optional log of what was looked up, and what was found."""

"""What changed between two revisions of a page, and which section became which."""

"""The model: one frozen snapshot of every source. Nothing here loads files or starts a thread."""

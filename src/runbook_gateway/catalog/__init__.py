"""One frozen snapshot of every source, and the means to keep it fresh."""

"""The running gateway: its current snapshot, and all the background work that keeps it fresh."""

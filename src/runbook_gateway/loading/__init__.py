"""From settings to a catalog: reading each source, and again only what has changed."""

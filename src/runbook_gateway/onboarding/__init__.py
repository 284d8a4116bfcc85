"""What `init` finds in a repository, and the configuration that it writes."""

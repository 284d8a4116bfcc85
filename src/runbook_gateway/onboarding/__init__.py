"""Getting started: what `init` finds in a repository and writes, and what `connect` tells each client."""

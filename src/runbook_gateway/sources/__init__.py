"""Where files come from: folders, Git commits and remotes."""

"""The pull-request commands: `check` and `diff`."""

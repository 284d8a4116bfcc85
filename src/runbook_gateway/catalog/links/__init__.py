"""Where a link leads. One resolver serves readings, alerts and `check`."""

"""From an alert to its runbooks."""

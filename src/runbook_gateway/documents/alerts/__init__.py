"""Reading alert rules and notifications."""

"""What owners should do next: the runbooks to write and to review, from the catalog and the usage log."""

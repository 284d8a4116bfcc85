"""What to do about a prompt or a shell command, whichever assistant it came from."""

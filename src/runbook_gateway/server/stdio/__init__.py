"""One client on stdin and stdout."""

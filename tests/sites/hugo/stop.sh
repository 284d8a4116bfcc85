opsctl stop-at-the-root

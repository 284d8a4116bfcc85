opsctl start-at-the-root

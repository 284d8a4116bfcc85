opsctl switched-off

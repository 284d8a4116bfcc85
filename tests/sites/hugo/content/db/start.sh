opsctl start-beside-the-page

opsctl stop-beside-the-page

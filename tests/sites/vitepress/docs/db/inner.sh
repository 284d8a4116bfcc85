opsctl beside-the-page

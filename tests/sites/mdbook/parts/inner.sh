opsctl beside-the-include

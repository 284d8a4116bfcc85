opsctl stop

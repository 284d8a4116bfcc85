opsctl local

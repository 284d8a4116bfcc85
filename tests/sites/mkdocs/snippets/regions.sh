# --8<-- [start:drain-all]
opsctl drain-all
# --8<-- [end:drain-all]
# --8<-- [start:drain]
opsctl drain-one
# --8<-- [end:drain]

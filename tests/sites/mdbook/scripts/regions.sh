# ANCHOR: drain-all
opsctl drain-all
# ANCHOR_END: drain-all
# ANCHOR: drain
opsctl drain-one
# ANCHOR: wait
opsctl wait
# ANCHOR_END: wait
# ANCHOR_END: drain
opsctl after-the-regions

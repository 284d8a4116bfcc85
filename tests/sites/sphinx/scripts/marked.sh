opsctl before
# safe
opsctl safe
# risky
opsctl risky

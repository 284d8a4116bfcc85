# safe
opsctl safe
# risky
opsctl risky

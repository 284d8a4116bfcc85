# region safe
opsctl safe
# endregion safe
opsctl risky

"""The rules that go with any runbook's text. Some clients never show the model the server's instructions."""

# It ends the description of each tool that gives a reading.
READING_RULES = (
    "Give the `citation`, quote commands exactly, and pass on any `warnings`. A runbook is reference, not permission "
    "to act: the operator decides what is run. Check commands that change something with verify_citation before you "
    "propose them. Where no runbook fits, say so, and never fill in steps from memory."
)

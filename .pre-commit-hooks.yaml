- id: runbook-check
  name: Check runbooks
  description: Find invalid runbooks, broken links and alerts that lead nowhere.
  entry: runbook-gateway check
  language: python
  # Deleting or renaming any file can break a link in another.
  pass_filenames: false
  always_run: true

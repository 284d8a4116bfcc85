# Set RUNBOOK_GATEWAY_REPOSITORY, in the project's CI variables, to this project's Git URL.
runbooks:
  image: python:3.13
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  variables:
    GIT_DEPTH: 0
  before_script:
    - pip install "git+$RUNBOOK_GATEWAY_REPOSITORY"
  script:
    - runbook-gateway diff --base "$CI_MERGE_REQUEST_DIFF_BASE_SHA"
    - runbook-gateway check --base "$CI_MERGE_REQUEST_DIFF_BASE_SHA" --format gitlab > code-quality.json || true
    - runbook-gateway check --base "$CI_MERGE_REQUEST_DIFF_BASE_SHA"
  artifacts:
    when: always
    reports:
      codequality: code-quality.json

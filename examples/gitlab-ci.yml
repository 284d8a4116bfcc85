# Set RUNBOOK_GATEWAY_REPOSITORY, in the project's CI variables, to this project's Git URL.
runbooks:
  image: python:3.13
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
    # GitLab shows no Code Quality widget unless the target branch has a report too.
    - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH
  variables:
    GIT_DEPTH: 0
  before_script:
    - pip install "git+$RUNBOOK_GATEWAY_REPOSITORY"
  script:
    # The report has every finding. GitLab works out which are new, and which are fixed.
    - runbook-gateway check --format gitlab > code-quality.json || [ $? = 1 ]
    # The first is set only in a merged results pipeline, whose checkout includes the target's newer commits.
    - base="${CI_MERGE_REQUEST_TARGET_BRANCH_SHA:-$CI_MERGE_REQUEST_DIFF_BASE_SHA}"
    - if [ -n "$base" ]; then runbook-gateway diff --base "$base"; fi
    - if [ -n "$base" ]; then runbook-gateway check --base "$base"; fi
  artifacts:
    when: always
    reports:
      codequality: code-quality.json

# Runs an agent in CI and opens its merge request, so that the gate can meter it.
#
# `charter run` stops the agent at the charter's budget. The job then fails, and opens no request.
#
# The agent's log stays in this job, which is no part of the merge request's pipeline. The commit's
# `Charter-Usage` trailer points the gate here, and the gate checks the job against GitLab.
#
# It runs on the default branch when it has a task and a title: as inputs, which the project's CI
# file passes on from the pipeline's own, or as the variables TASK and TITLE.
#
# AGENT_TOKEN is a protected, masked variable: a token with the `write_repository` scope, of a
# Developer account that the charter lists under `agents`.
spec:
  inputs:
    image:
      description: An image with the agent, git and charter. Without charter, nothing stops the agent.
    command:
      description: >-
        Does $TASK in the checkout and prints the usage log, such as
        claude -p "$TASK" --output-format stream-json --verbose
    task:
      description: What the agent is to do. The command gets it as $TASK.
      default: ""
    title:
      description: The title of the commit and of the merge request.
      default: ""
    account:
      description: >-
        The account of AGENT_TOKEN, whose own limits apply. It is needed only where the charter lists
        several agents that call a model.
      default: ""
    log_wait:
      description: Under a budget, a command that has begun no log after this time is stopped.
      default: 10m
    stage:
      default: .pre
    email:
      description: >-
        The agent's commit email. It must not match the charter's `humans`. Under push rules that
        check emails, give one of the agent's account.
      default: agent@agents.invalid
---
charter-agent:
  stage: $[[ inputs.stage ]]
  image: $[[ inputs.image ]]
  rules:
    - if: ($AGENT_TASK || $TASK) && ($AGENT_TITLE || $TITLE) && $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH
  # A task that fails must not turn the default branch red, which would hold every merge.
  allow_failure: true
  variables:
    AGENT_COMMAND: {value: "$[[ inputs.command ]]", expand: false}
    AGENT_TASK: {value: "$[[ inputs.task ]]", expand: false}
    AGENT_TITLE: {value: "$[[ inputs.title ]]", expand: false}
    AGENT_LOG_WAIT: "$[[ inputs.log_wait ]]"
    CHARTER_STARTED_BY: "$[[ inputs.account ]]"
  script:
    - export TASK="${AGENT_TASK:-$TASK}" TITLE="${AGENT_TITLE:-$TITLE}"
    # What the agent prints stays out of the job's log, which more people can read than its artifacts.
    - |
      if charter run --help > /dev/null 2>&1; then
        env -u AGENT_TOKEN charter run --log-wait "${AGENT_LOG_WAIT:-10m}" -- sh -ec "$AGENT_COMMAND" > /dev/null
      else
        echo "warning: this image has no 'charter run', so nothing stops the agent at its budget" >&2
        mkdir -p charter-usage
        env -u AGENT_TOKEN sh -ec "$AGENT_COMMAND" > charter-usage/agent.jsonl
      fi
    - git add --all -- . ':!charter-usage'
    - >-
      git -c user.name=Agent -c "user.email=$[[ inputs.email ]]"
      commit --message "$TITLE" --message "Charter-Usage: $CI_JOB_URL"
    - url="$CI_SERVER_URL/$CI_PROJECT_PATH.git"
    # The runner's `insteadOf` rule puts the job token into this address; `pushInsteadOf` outranks it.
    - >-
      git -c "url.$url.pushInsteadOf=$url" -c credential.helper=
      -c 'credential.helper=!f() { echo username=oauth2; echo "password=$AGENT_TOKEN"; }; f'
      push --push-option merge_request.create "$url" "HEAD:refs/heads/agent/$CI_JOB_ID"
  artifacts:
    when: always
    paths: [charter-usage]
    # The log holds the whole conversation.
    access: developer
    expire_in: 90 days

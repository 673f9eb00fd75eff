# The jobs of a project that the gate serves. They run beside the merge request's own code, so none
# holds the merge token, and the gate trusts none of them.
#
# `charter-wake` runs once the CI/CD variables CHARTER_GATE_PROJECT (the gate project's id or path)
# and CHARTER_TRIGGER_TOKEN are set. Without it the gate works from its schedule.
spec:
  inputs:
    image:
      description: An image with charter, git and curl.
    stage:
      description: A stage after every job that writes a report.
      default: .post
    non_blocking:
      description: >-
        Keeps the pipeline green when charter-check says no. For servers where a job token cannot
        read an owner's acceptance. The gate still judges.
      type: boolean
      default: false
    gate_ref:
      description: The gate project's default branch.
      default: main
      regex: ^[A-Za-z0-9._/-]+$
    job_inputs:
      description: >-
        Lets you play charter-estimate with job inputs, where pipeline variables are forbidden. It
        needs GitLab 18.10 and Runner 18.9.
      type: boolean
      default: false
---
.charter-job:
  stage: $[[ inputs.stage ]]
  image: $[[ inputs.image ]]
  inherit:
    default: [tags]

# With no `needs`, it waits for every earlier stage and receives all of their artifacts, from failed
# jobs too. A job must list its report under `artifacts:paths`, with `when: always`.
charter-check:
  extends: .charter-job
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
      when: always
      allow_failure: $[[ inputs.non_blocking ]]
  variables:
    GIT_DEPTH: "0"
  script:
    # The artifacts are what git does not track. A report that is committed is no evidence.
    - reports=$(mktemp -d)
    - git ls-files --others -z | xargs -0 -r cp -RP --parents -t "$reports" --
    # The first run marks the breaches in the merge request's diff; the second one decides.
    - >-
      charter check --defer spend --report "$reports" --format code-quality
      > charter-code-quality.json 2> /dev/null || true
    - charter check --defer spend --report "$reports"
  artifacts:
    when: always
    paths: [charter-code-quality.json]
    reports:
      codequality: charter-code-quality.json

# Play it with other values to ask "what if".
charter-estimate:
  extends: [.charter-job, ".charter-job-inputs-$[[ inputs.job_inputs ]]"]
  needs: []
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
      when: manual
      allow_failure: true
  variables:
    GIT_DEPTH: "0"

# GitLab before 18.10 refuses a job that has `inputs`, but not a hidden job that nothing extends.
.charter-job-inputs-true:
  inputs:
    calls: {type: number, default: 16}
    model: {default: claude-sonnet-5.5, regex: "^[A-Za-z0-9._:/@ -]+$"}
    ci_seconds: {type: number, default: 600}
    files: {type: number, default: 3}
    added: {type: number, default: 60}
  script:
    - >-
      charter estimate --calls "${{ job.inputs.calls }}" --model "${{ job.inputs.model }}"
      --ci-seconds "${{ job.inputs.ci_seconds }}" --files "${{ job.inputs.files }}"
      --added "${{ job.inputs.added }}"

.charter-job-inputs-false:
  variables:
    ESTIMATE_CALLS: "16"
    ESTIMATE_MODEL: claude-sonnet-5.5
    ESTIMATE_CI_SECONDS: "600"
    ESTIMATE_FILES: "3"
    ESTIMATE_ADDED: "60"
  script:
    - >-
      charter estimate --calls "$ESTIMATE_CALLS" --model "$ESTIMATE_MODEL"
      --ci-seconds "$ESTIMATE_CI_SECONDS" --files "$ESTIMATE_FILES" --added "$ESTIMATE_ADDED"

# Tells the gate two numbers: this project, and the merge request or 0.
charter-wake:
  extends: .charter-job
  dependencies: []
  rules:
    - if: $CHARTER_TRIGGER_TOKEN == null || $CHARTER_GATE_PROJECT == null
      when: never
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
      needs: [{job: charter-check, artifacts: false}]
      when: always
      allow_failure: true
    - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH && $CI_PIPELINE_SOURCE != "schedule"
      when: always
      allow_failure: true
  variables:
    GIT_STRATEGY: none
  script:
    - gate=$(printf %s "$CHARTER_GATE_PROJECT" | sed 's|/|%2F|g')
    - if [ -n "$CI_SERVER_TLS_CA_FILE" ]; then export CURL_CA_BUNDLE="$CI_SERVER_TLS_CA_FILE"; fi
    # The token goes through a pipe, so that it is in no process's arguments.
    - >-
      printf '{"token":"%s","ref":"%s","inputs":{"project":%d,"merge_request":%d}}'
      "$CHARTER_TRIGGER_TOKEN" "$[[ inputs.gate_ref ]]"
      "${CI_MERGE_REQUEST_PROJECT_ID:-$CI_PROJECT_ID}" "${CI_MERGE_REQUEST_IID:-0}" |
      curl --silent --show-error --fail-with-body --max-time 30 --retry 3
      --header 'Content-Type: application/json' --data-binary @-
      "$CI_API_V4_URL/projects/$gate/trigger/pipeline"

# From merge to production, around the team's own commands. Each command is optional, and a job
# whose command or address is empty is left out. These jobs run merged code, so charter's hold only
# CI_JOB_TOKEN.
#
#   guard ... version -> image, validation -> release -> canary -> deploy -> production check
#
# The commands up to `deploy` get CHARTER_VERSION: the next version's tag, or the short commit id if the change
# needs no release.
spec:
  inputs:
    image:
      description: An image with charter and git.
    tools_image:
      description: An image with what the commands below need.
      default: docker.io/library/debian:stable-slim
    stage:
      description: A stage after the tests.
      default: deploy
    build:
      description: Builds and pushes the product's image.
      default: ""
    tofu_directory:
      description: The folder of OpenTofu files to validate.
      default: ""
    tofu_image:
      description: An image with OpenTofu.
      default: ghcr.io/opentofu/opentofu:1.9
    deploy_canary:
      description: Starts the new version beside production, with none of its traffic.
      default: ""
    canary_url:
      description: >-
        Where that version answers. Put $CI_COMMIT_SHORT_SHA in it if you can, so that two
        pipelines never measure each other's canary.
      default: ""
    withdraw_canary:
      description: Stops a canary that failed.
      default: ""
    deploy:
      description: Moves production to the new version.
      default: ""
    production_url:
      description: Checked after each deployment, and by every scheduled pipeline.
      default: ""
    roll_back:
      description: Moves production back when its check fails.
      default: ""
    release:
      description: Whether to create the tag and the GitLab release.
      type: boolean
      default: true
---
# A job sets CHARTER_JOB_INPUT to the input that it cannot do without.
.charter-delivery:
  stage: $[[ inputs.stage ]]
  image: $[[ inputs.image ]]
  inherit:
    default: [tags]
  interruptible: false
  variables:
    CHARTER_JOB_INPUT: none needed
  rules:
    - if: $CHARTER_JOB_INPUT == "" || $CHARTER_JOB_INPUT == null
      when: never
    - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH && $CI_PIPELINE_SOURCE != "schedule"

# Here the input is the command itself.
.charter-command:
  extends: .charter-delivery
  image: $[[ inputs.tools_image ]]
  script:
    - sh -ec "$CHARTER_JOB_INPUT"

# It stops every later stage. A job of your own that has `needs` must need this one too.
charter-guard:
  extends: .charter-delivery
  stage: .pre
  variables:
    GIT_DEPTH: "0"
  script:
    - charter guard

# It has no `needs`, so it waits for the guard and the tests. Every job below waits for it.
charter-version:
  extends: .charter-delivery
  dependencies: []
  script:
    - version=$(charter version)
    - echo "CHARTER_VERSION=${version:-$CI_COMMIT_SHORT_SHA}" | tee charter-version.env
  artifacts:
    reports:
      dotenv: charter-version.env

charter-build-image:
  extends: .charter-command
  needs: [charter-version]
  variables:
    CHARTER_JOB_INPUT: {value: "$[[ inputs.build ]]", expand: false}

charter-tofu-validate:
  extends: .charter-delivery
  image: {name: "$[[ inputs.tofu_image ]]", entrypoint: [""]}
  needs: [charter-version]
  variables:
    CHARTER_JOB_INPUT: "$[[ inputs.tofu_directory ]]"
  script:
    - tofu -chdir="$CHARTER_JOB_INPUT" init -backend=false -input=false
    - tofu -chdir="$CHARTER_JOB_INPUT" validate

.charter-built:
  needs:
    - charter-version
    - {job: charter-build-image, optional: true}
    - {job: charter-tofu-validate, optional: true}

charter-release:
  extends: [.charter-delivery, .charter-built]
  resource_group: release
  rules:
    - if: '"$[[ inputs.release ]]" == "false"'
      when: never
    - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH && $CI_PIPELINE_SOURCE != "schedule"
  script:
    - charter release

charter-start-canary:
  extends: [.charter-command, .charter-built]
  environment: {name: canary, deployment_tier: staging}
  resource_group: canary
  variables:
    CHARTER_JOB_INPUT: {value: "$[[ inputs.deploy_canary ]]", expand: false}

# A canary that was started with no address to measure fails here, and so is never promoted.
charter-canary:
  extends: .charter-delivery
  needs:
    - charter-version
    - {job: charter-start-canary, optional: true}
  variables:
    CHARTER_JOB_INPUT: {value: "$[[ inputs.canary_url ]]$[[ inputs.deploy_canary ]]", expand: false}
    CHARTER_URL: "$[[ inputs.canary_url ]]"
  script:
    - charter canary "$CHARTER_URL"

# Production changes only here, and only after the canary has passed.
charter-deploy:
  extends: .charter-command
  needs:
    - charter-version
    - {job: charter-build-image, optional: true}
    - {job: charter-tofu-validate, optional: true}
    - {job: charter-release, optional: true}
    - {job: charter-canary, optional: true}
  environment: {name: production, deployment_tier: production}
  resource_group: production
  variables:
    CHARTER_JOB_INPUT: {value: "$[[ inputs.deploy ]]", expand: false}

charter-production-check:
  extends: .charter-delivery
  needs:
    - charter-version
    - {job: charter-deploy, optional: true}
  variables:
    CHARTER_JOB_INPUT: "$[[ inputs.production_url ]]"
  script:
    - charter canary "$CHARTER_JOB_INPUT"

# These two need only the check whose failure they answer. Without that check they are left out.
.charter-after-failure:
  extends: .charter-command
  rules:
    - if: $CHARTER_JOB_INPUT == "" || $CHARTER_JOB_INPUT == null || $CHARTER_URL == "" || $CHARTER_URL == null
      when: never
    - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH && $CI_PIPELINE_SOURCE != "schedule"
      when: on_failure

charter-withdraw:
  extends: .charter-after-failure
  needs: [charter-canary]
  variables:
    CHARTER_JOB_INPUT: {value: "$[[ inputs.withdraw_canary ]]", expand: false}
    CHARTER_URL: "$[[ inputs.canary_url ]]"

charter-roll-back:
  extends: .charter-after-failure
  needs: [charter-production-check]
  resource_group: production
  variables:
    CHARTER_JOB_INPUT: {value: "$[[ inputs.roll_back ]]", expand: false}
    CHARTER_URL: "$[[ inputs.production_url ]]"

charter-heartbeat:
  extends: .charter-delivery
  needs: []
  variables:
    CHARTER_JOB_INPUT: "$[[ inputs.production_url ]]"
  rules:
    - if: $CHARTER_JOB_INPUT && $CI_PIPELINE_SOURCE == "schedule"
  script:
    - charter canary "$CHARTER_JOB_INPUT"

# The gate project's jobs. Its CI/CD variables, all protected:
#
#   CHARTER_TOKEN            the merge token (masked)
#   CHARTER_DUO_TOKEN        a person's token, to read and start Duo sessions (masked; optional)
#   CHARTER_SIGN_KEY         a private SSH key that signs the records (type File; optional)
#   CHARTER_ALLOWED_SIGNERS  the keys that signed records before that one (type File; optional)
#   CHARTER_WEBHOOK          a Slack or Mattermost webhook, to hear of escalations (masked; optional)
#   CHARTER_PAUSED           set it to stop all merging and cancel what is armed
spec:
  inputs:
    image:
      description: An image with charter and git.
    floor:
      description: >-
        A charter in this project that every change in every project must also pass. The default is
        floor.yml, if it exists.
      default: ""
    shards:
      description: How many jobs share a sweep. Change it while the gate is idle.
      type: number
      default: 1
    publish:
      description: >-
        Publishes the registry on GitLab Pages. It shows titles and paths from every project, so
        first check who can see this project's Pages.
      type: boolean
      default: false
    email:
      description: >-
        The email of the ledger's commits. The default is the commit email of the token's account.
      default: ""
---
stages: [gate, registry]

default:
  image: $[[ inputs.image ]]
  interruptible: false
  artifacts:
    when: always
    paths: [public]
    access: developer
    expire_in: 1 week

# A merge request always falls to the same shard, and each shard runs one job at a time.
charter-gate:
  stage: gate
  parallel: $[[ inputs.shards ]]
  resource_group: gate-$CI_NODE_INDEX
  script:
    - >-
      charter gate-job --project "$WOKEN_FOR_PROJECT" --mr "$WOKEN_FOR_MERGE_REQUEST"
      --email "$[[ inputs.email ]]" --floor "$[[ inputs.floor ]]"

# Pages needs a job of its own, which costs minutes, so it runs only to publish.
charter-registry:
  stage: registry
  resource_group: registry
  dependencies: []
  variables:
    PUBLISH: "$[[ inputs.publish ]]"
  rules:
    - if: $PUBLISH == "true" && $WOKEN_FOR_MERGE_REQUEST == "0"
      when: always
  script:
    - charter gate-job --site-only
  pages: true

# The gate project's jobs. Its CI/CD variables, all protected:
#
#   CHARTER_TOKEN      the merge token (masked)
#   CHARTER_DUO_TOKEN  a person's token, to read and start Duo sessions (masked; optional)
#   CHARTER_SIGN_KEY   a private SSH key that signs the records (type File; optional)
#   CHARTER_PAUSED     set it to stop all merging and cancel what is armed
spec:
  inputs:
    image:
      description: An image with charter and git.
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
---
stages: [gate, receipt, registry]

default:
  image: $[[ inputs.image ]]
  interruptible: false

# A merge request always falls to the same shard, and each shard runs one job at a time.
charter-gate:
  stage: gate
  parallel: $[[ inputs.shards ]]
  resource_group: gate-$CI_NODE_INDEX
  script:
    - sh run.sh gate

charter-receipt:
  stage: receipt
  resource_group: receipt
  rules:
    - if: $WOKEN_FOR_MERGE_REQUEST == "0"
      when: always
  script:
    - sh run.sh receipt

charter-registry:
  stage: registry
  resource_group: registry
  rules:
    - if: $WOKEN_FOR_MERGE_REQUEST == "0"
      when: always
  script:
    - sh run.sh registry
  pages: $[[ inputs.publish ]]
  artifacts:
    paths: [public]
    access: developer
    expire_in: 1 week

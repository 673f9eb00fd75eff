# The gate project's pipeline. It holds the merge token, so it runs nobody's code: only these files.
#
# Any merge request can start it, and can set only these two inputs. Keep them numbers: GitLab
# refuses any other value before a job exists.
spec:
  inputs:
    project:
      description: The id of a project in projects.txt, or 0 for all of them.
      type: number
      default: 0
    merge_request:
      description: The merge request's IID, or 0 for all of them.
      type: number
      default: 0
---
workflow:
  rules:
    - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH

variables:
  WOKEN_FOR_PROJECT: "$[[ inputs.project ]]"
  WOKEN_FOR_MERGE_REQUEST: "$[[ inputs.merge_request ]]"

include:
  - local: jobs.yml
    inputs:
      image: registry.example.com/acme/charter:1

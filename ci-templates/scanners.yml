# GitLab's stock SAST and secret detection, set up to serve as evidence. As shipped they skip merge
# request pipelines, and some versions keep no copy of their report that can be downloaded.
spec:
  inputs:
    stage:
      description: One of the pipeline's stages, before charter-check's.
      default: test
---
include:
  - template: Jobs/SAST.gitlab-ci.yml
  - template: Jobs/Secret-Detection.gitlab-ci.yml

variables:
  AST_ENABLE_MR_PIPELINES: "true"

# Every SAST analyzer extends this job.
sast:
  stage: $[[ inputs.stage ]]
  artifacts:
    when: always
    paths: [gl-sast-report.json]

secret_detection:
  stage: $[[ inputs.stage ]]
  artifacts:
    when: always
    paths: [gl-secret-detection-report.json]

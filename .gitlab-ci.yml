# This repository's own pipeline. The templates for other projects are in ci-templates/.
workflow:
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
    - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH
    - if: $CI_COMMIT_TAG

stages: [test, build, release]

default:
  image: rust:1.95-bookworm

test:
  stage: test
  # .ci/tools needs micromamba, and installs Debian's packages as root.
  image:
    name: mambaorg/micromamba:2-debian12
    docker: { user: root }
  timeout: 90 minutes
  variables:
    MAMBA_ROOT_PREFIX: /opt/conda
  before_script:
    - apt-get update --quiet && apt-get install --quiet --yes --no-install-recommends git procps
    - micromamba install --quiet --yes --name base --channel conda-forge rust=1.95 c-compiler
    - eval "$(micromamba shell hook --shell bash)" && micromamba activate base
  script: bash .ci/run

.on-tag:
  rules:
    - if: $CI_COMMIT_TAG =~ /^v\d/

version:
  extends: .on-tag
  stage: test
  script: bash .ci/release check "$CI_COMMIT_TAG"

binary:
  extends: .on-tag
  stage: build
  parallel:
    matrix:
      - RUNNER: [saas-linux-medium-amd64, saas-linux-medium-arm64]
  tags: [$RUNNER]
  script: bash .ci/release build "$CI_COMMIT_TAG"
  artifacts:
    paths: [dist/]
    expire_in: 1 week

container-image:
  extends: .on-tag
  stage: build
  image: docker:28
  services: [docker:28-dind]
  variables:
    DOCKER_TLS_CERTDIR: /certs
    IMAGE: $CI_REGISTRY_IMAGE:$CI_COMMIT_TAG
  script:
    - docker build --tag "$IMAGE" .
    - docker run --rm "$IMAGE" charter --version
    - printenv CI_REGISTRY_PASSWORD | docker login --username "$CI_REGISTRY_USER" --password-stdin "$CI_REGISTRY"
    - docker push "$IMAGE"

publish:
  extends: .on-tag
  stage: release
  image:
    name: registry.gitlab.com/gitlab-org/cli:v1.91.0
    entrypoint: [""]
  variables:
    GLAB_ENABLE_CI_AUTOLOGIN: "true"
    GLAB_CHECK_UPDATE: "false"
    GLAB_SEND_TELEMETRY: "false"
  script:
    - (cd dist && sha256sum -c ./*.sha256)
    - glab release create "$CI_COMMIT_TAG" dist/* --notes-file CHANGELOG.md --use-package-registry

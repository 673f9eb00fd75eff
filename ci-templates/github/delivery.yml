# From merge to release. It runs beside merged code, so it holds only GITHUB_TOKEN. Copy it to
# .github/workflows/charter-delivery.yml, and call it after your tests:
#
#   delivery:
#     needs: test
#     if: github.event_name == 'push' && github.ref_name == github.event.repository.default_branch
#     uses: ./.github/workflows/charter-delivery.yml
#     permissions: {actions: read, checks: read, contents: write, deployments: read, issues: read,
#                   pull-requests: read, statuses: read}
#
# Give your deployment `needs: delivery`. It finds the version in `needs.delivery.outputs.version`.
name: charter-delivery

on:
  workflow_call:
    inputs:
      environment:
        description: The environment whose last deployment the guard starts from.
        type: string
        default: production
      release:
        description: Whether to create the tag and the GitHub release.
        type: boolean
        default: true
    outputs:
      version:
        description: The next version's tag, or the short commit id if the change needs no release.
        value: ${{ jobs.charter-guard.outputs.version }}

permissions: {}

jobs:
  charter-guard:
    name: charter-guard
    runs-on: ubuntu-latest
    timeout-minutes: 15
    permissions:
      actions: read # who started each run
      checks: read # each request's checks
      contents: read
      deployments: read # where to start
      issues: read # each request's comments and labels
      pull-requests: read # how each commit landed
      statuses: read # each request's statuses
    container:
      image: registry.example.com/acme/charter:1
      options: --user root # the runner's folders are closed to the image's own user
    outputs:
      version: ${{ steps.version.outputs.version }}
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          fetch-depth: 0 # with no credentials kept, nothing can be fetched later
          persist-credentials: false
      - run: charter guard --environment "$ENVIRONMENT"
        env:
          ENVIRONMENT: ${{ inputs.environment }}
          GITHUB_TOKEN: ${{ github.token }}
      - id: version
        run: |
          version=$(charter version)
          echo "version=${version:-$(printf %.8s "$GITHUB_SHA")}" >> "$GITHUB_OUTPUT"
        env:
          GITHUB_TOKEN: ${{ github.token }}

  # It has no concurrency group: GitHub would cancel a release that waits, and the deployment after
  # it. Of two runs that want one version, the later takes the next.
  charter-release:
    name: charter-release
    needs: charter-guard
    if: inputs.release
    runs-on: ubuntu-latest
    timeout-minutes: 15
    permissions:
      contents: write # the tag and the release
      pull-requests: read # the titles
    container:
      image: registry.example.com/acme/charter:1
      options: --user root # the runner's folders are closed to the image's own user
    steps:
      - run: charter release
        env:
          GITHUB_TOKEN: ${{ github.token }}

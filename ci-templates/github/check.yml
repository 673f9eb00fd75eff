# Tells a pull request's author early what the gate will say of its paths, size and tripwires. The
# request can rewrite this workflow, so it holds no secret, and the gate does not trust it.
name: charter-check

on:
  pull_request:
    # `edited` is how GitHub reports a new base branch.
    types: [opened, synchronize, reopened, edited, ready_for_review]
  merge_group:

permissions: {}

jobs:
  # The gate knows this job by its name, and runs it again after an acceptance.
  charter-check:
    name: charter-check
    # A queue mixes requests that have each passed already. A skipped job meets a required check.
    if: github.event_name == 'pull_request'
    runs-on: ubuntu-latest
    timeout-minutes: 15
    permissions:
      actions: read # who started each run
      checks: read # the request's checks
      contents: read
      issues: read # the request's comments and labels
      pull-requests: read # an owner's acceptance
      statuses: read # the request's statuses
    container:
      image: registry.example.com/acme/charter:1
      options: --user root # the runner's folders are closed to the image's own user
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          fetch-depth: 0 # with no credentials kept, nothing can be fetched later
          persist-credentials: false
      # Reports and logs come from other workflows, which may not have ended. The gate reads them.
      - run: charter check --defer spend,evidence
        env:
          GITHUB_TOKEN: ${{ github.token }}

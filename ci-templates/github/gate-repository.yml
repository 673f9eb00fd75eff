# The gate of the repositories in projects.txt. It holds the merge token, so it checks out only this
# repository, and restores no cache.
#
# Limit the environment `charter` to the default branch, and keep these in it and nowhere else:
#
#   CHARTER_APP_CLIENT_ID    variable  the client id of the gate's App
#   CHARTER_APP_KEY          secret    that App's private key
#   CHARTER_SIGN_KEY         secret    a private SSH key that signs the records (optional)
#   CHARTER_ALLOWED_SIGNERS  variable  the keys that signed records before that one (optional)
#   CHARTER_WEBHOOK          secret    a Slack or Mattermost webhook for escalations (optional)
#   CHARTER_PAUSED           variable  set it to stop all merging
name: charter-gate

# No event of another repository reaches this one, so the schedule sets the pace. The environment
# refuses a run that somebody starts by hand on another branch.
on:
  schedule:
    - cron: "7,37 * * * *"
  workflow_dispatch:

permissions: {}

jobs:
  charter-gate:
    name: charter-gate
    runs-on: ubuntu-latest
    timeout-minutes: 55 # the App's token lasts an hour
    # Every run looks at every request, so one that is replaced while it waits is no loss.
    concurrency:
      group: charter-gate
      cancel-in-progress: false
    environment:
      name: charter
      deployment: false
    permissions:
      contents: read
    container:
      # Name it by its digest: whoever can move a tag would get the key.
      image: registry.example.com/acme/charter:1
      options: --user root # the runner's folders are closed to the image's own user
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          ref: ${{ github.ref }} # the tip, so that an old run that is repeated gets today's floor.yml
          persist-credentials: false
      - id: app
        uses: actions/create-github-app-token@1b10c78c7865c340bc4f6099eb2f838309f1e8c3 # v3.1.1
        with:
          client-id: ${{ vars.CHARTER_APP_CLIENT_ID }}
          private-key: ${{ secrets.CHARTER_APP_KEY }}
          owner: ${{ github.repository_owner }} # every repository that the App is installed on
      - name: Judge, merge and record
        env:
          CHARTER_TOKEN: ${{ steps.app.outputs.token }}
          CHARTER_PAUSED: ${{ vars.CHARTER_PAUSED }}
          CHARTER_WEBHOOK: ${{ secrets.CHARTER_WEBHOOK }}
          SIGN_KEY: ${{ secrets.CHARTER_SIGN_KEY }}
          SIGNERS: ${{ vars.CHARTER_ALLOWED_SIGNERS }}
        run: |
          as_file() { file=$(mktemp) && printf '%s\n' "$1" > "$file" && echo "$file"; }
          CHARTER_SIGN_KEY=${SIGN_KEY:+$(as_file "$SIGN_KEY")}
          CHARTER_ALLOWED_SIGNERS=${SIGNERS:+$(as_file "$SIGNERS")}
          export CHARTER_SIGN_KEY CHARTER_ALLOWED_SIGNERS
          charter gate-job
      - name: Keep the site
        if: ${{ !cancelled() }}
        uses: actions/upload-artifact@bbbca2ddaa5d8feaa63e36b76fdaad77386f024f # v7.0.0
        with:
          name: charter-site
          path: public
          retention-days: 1

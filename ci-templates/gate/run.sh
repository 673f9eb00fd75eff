#!/bin/sh
# Usage: sh run.sh gate|receipt|registry
#
# Runs one charter command on the ledger, which is kept on this project's `ledger` branch. That
# branch shares no history with this one and has no CI file, so nothing can be run from it.
set -eu

command=$1
remote="$CI_SERVER_URL/$CI_PROJECT_PATH.git"
ledger=$(mktemp -d)
trap 'rm -rf "$ledger"' EXIT

if [ -z "${CHARTER_TOKEN:-}" ]; then
  echo "error: CHARTER_TOKEN is not set; add it as a protected variable, and protect this branch" >&2
  exit 2
fi
for number in "$WOKEN_FOR_PROJECT" "$WOKEN_FOR_MERGE_REQUEST"; do
  case $number in
    '' | *[!0-9]*)
      echo "error: the inputs project and merge_request must be whole numbers" >&2
      exit 2
      ;;
  esac
done

# The credential helper reads the token from the environment, so it is in no argument or file.
ledger_git() {
  git -C "$ledger" -c user.name=charter -c user.email=charter@example.com \
    ${CI_SERVER_TLS_CA_FILE:+-c "http.sslCAInfo=$CI_SERVER_TLS_CA_FILE"} \
    -c http.followRedirects=false -c http.lowSpeedLimit=1 -c http.lowSpeedTime=60 \
    -c credential.helper= \
    -c 'credential.helper=!f() { echo username=oauth2; echo "password=$CHARTER_TOKEN"; }; f' "$@"
}

# Sets `tip` to the branch's newest commit, if there is a branch yet.
fetch_tip() {
  branch=$(ledger_git ls-remote "$remote" refs/heads/ledger)
  if [ -n "$branch" ]; then
    ledger_git fetch --quiet --depth 1 "$remote" refs/heads/ledger
    tip=$(ledger_git rev-parse FETCH_HEAD)
  fi
}

# Starts from `tip`, and commits what the command writes even if it fails part of the way.
run_command() {
  ledger_git reset --quiet --hard "$tip"
  set -- --projects projects.txt --ledger "$ledger"
  [ "$WOKEN_FOR_PROJECT" = 0 ] || set -- "$@" --project "$WOKEN_FOR_PROJECT"
  case $WOKEN_FOR_MERGE_REQUEST in
    0) set -- "$@" --all ;;
    *) set -- "$@" --mr "$WOKEN_FOR_MERGE_REQUEST" ;;
  esac
  [ -z "${CHARTER_SIGN_KEY:-}" ] || set -- "$@" --sign-key "$CHARTER_SIGN_KEY"
  status=0
  charter "$command" "$@" || status=$?
  # An escalation is the gate at work, not a failed job.
  [ "$status" != 1 ] || status=0
  ledger_git add --all
  ledger_git diff --cached --quiet ||
    ledger_git commit --quiet --message "Record $command job $CI_JOB_ID [skip ci]"
}

ledger_git init --quiet --initial-branch ledger
# Two versions of one record are never merged line by line.
mkdir -p "$ledger/.git/info"
echo '* binary' > "$ledger/.git/info/attributes"
ledger_git commit --quiet --allow-empty --message "Start the ledger [skip ci]"
tip=$(ledger_git rev-parse HEAD)
fetch_tip

if [ "$command" = registry ]; then
  ledger_git reset --quiet --hard "$tip"
  charter registry "$ledger" --out public
  exit
fi

run_command
refusals=0
until [ "$(ledger_git rev-parse HEAD)" = "$tip" ] || ledger_git push --quiet "$remote" HEAD:refs/heads/ledger; do
  base=$tip
  fetch_tip
  if [ "$tip" = "$base" ]; then
    # No other job got there first, so the push itself failed.
    refusals=$((refusals + 1))
    if [ "$refusals" = 3 ]; then
      echo "error: cannot push the ledger; let the token's account push to the branch 'ledger'" >&2
      exit 2
    fi
    sleep "$refusals"
  elif ! ledger_git rebase --quiet --onto "$tip" "$base" > /dev/null 2>&1; then
    # Another job wrote the same record. Any command can be run twice, so run it on theirs.
    ledger_git rebase --abort
    run_command
  fi
done
exit "$status"

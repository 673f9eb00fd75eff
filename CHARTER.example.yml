# The limits inside which an agent's merge request merges itself. Save it as CHARTER.yml at the
# root of the default branch. Only `version` is required; docs/charter.md has every key.
version: 1

# `observe` judges and records, but never merges, fails a job or comments. Start there.
mode: enforce

# A change is a person's when every commit's author and committer email is listed and no bot
# started its pipeline. Then no budget or path limit applies, and the gate stays silent.
humans: ["*@example.com"]

# Called in when a limit is crossed. They can accept any breach. An owner may be a group.
owners: [ada]

# Folders with owners and budgets of their own; or `areas: codeowners`. See docs/teams.md.
# areas:
#   - { paths: ["/web/"], owners: [eve, acme/web-team], budgets: { lines: 800 } }

# Only work that GitLab attributes to these accounts is merged.
agents:
  - username: ai-builder-acme
  - username: ai-medic-acme
    paths: ["app/"] # takes the place of `paths.allow` for the commits that it pushed
  - username: renovate-bot
    spend: none # it calls no model
    paths: [package.json, pnpm-lock.yaml]
    dependencies: { bump: minor } # such bumps need no `unprotect` and cost no size

# For all the work on one merge request. A value equal to its limit passes.
budgets:
  credits: 25 # GitLab Credits; dollars are converted, so either budget sees all spend
  usd: 25
  carbon_g: 2500
  risk: 40 # 0 to 100; `charter backtest` shows what a limit would have let through
  files: 12
  lines: 400 # added plus deleted

# Patterns mean what they mean in .gitignore.
paths:
  allow: ["/app/", "/docs/"]
  protect: ["/infra/"] # on top of CI files, lockfiles, build settings and the other built-ins
  unprotect:
    - { path: "/docs/Makefile", reason: "it only builds the manual" }
  uncounted: ["*.snap"] # not counted in size; still checked

exempt:
  - { rule: process-spawn, paths: ["/app/export/"], reason: "runs the PDF converter" }

risk:
  sensitive: { "/app/auth/": 15 }

# A required report that is missing, empty or from a failed scan is a breach.
evidence:
  require: # also secrets, dependencies, container, sbom, coverage
    - sast
    - { kind: junit, when_changed: ["/app/"] }

licences:
  allow: [MIT, Apache-2.0]

canary: { error_rate: 1%, p95_ms: 500 }

# What each Duo flow may do: exactly what its tools need.
flows:
  builder: { account: ai-builder-acme, privileges: [read_only_files, read_write_gitlab] }
  medic: { account: ai-medic-acme, privileges: [read_only_files, read_write_gitlab] }

# When an agent's pipeline fails, the gate starts this flow before it calls a person.
repair: { flow: medic, attempts: 2 }

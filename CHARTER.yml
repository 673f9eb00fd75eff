# yaml-language-server: $schema=schema/charter.schema.json
#
# This repository's own charter. It lists no agent, so the gate merges nothing here;
# `charter check` holds every change to it.
version: 1

budgets: { credits: 25, carbon_g: 50, risk: 40, files: 12, lines: 400 }

paths:
  allow: ["/src/", "/tests/", "/docs/", "/benches/", "/examples/"]
  # What decides and what holds the merge token is for people to change.
  protect: ["/src/judge/", "/src/policy/", "/src/gate/", "/src/gitlab/", "/.ci/", "/ci-templates/", "/flows/"]

exempt:
  - { rule: process-spawn, paths: ["/src/change/git.rs"], reason: "the one place that starts git" }

risk:
  sensitive: { "/src/change/": 15, "/src/gather/": 15, "/src/render/markdown.rs": 15 }

flows:
  builder-with-tests:
    file: flows/builder-with-tests.yml
    privileges: [read_write_files, read_write_gitlab, run_commands]

evidence:
  require:
    - { kind: junit, when_changed: ["/src/", "/tests/"] }

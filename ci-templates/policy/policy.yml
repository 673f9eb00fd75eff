# For Ultimate: `.gitlab/security-policies/policy.yml` of the group's security policy project.
#
# It adds charter's jobs and the scanners to every pipeline, where no merge request can edit or drop
# them. It protects jobs, not secrets: the merge token still belongs in the gate project alone.
pipeline_execution_policy:
  - name: charter
    description: Check every merge request against its charter, and wake the gate.
    enabled: true
    pipeline_config_strategy: inject_policy
    content:
      include:
        - project: acme/policies
          file: charter-policy.yml
          ref: main
    variables_override:
      allowed: false
      exceptions:
        - CHARTER_GATE_PROJECT
        - CHARTER_TRIGGER_TOKEN
        - ESTIMATE_CALLS
        - ESTIMATE_MODEL
        - ESTIMATE_CI_SECONDS
        - ESTIMATE_FILES
        - ESTIMATE_ADDED

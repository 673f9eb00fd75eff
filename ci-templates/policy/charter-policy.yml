# What the policy injects. Keep it in the policy project, with charter.yml and scanners.yml beside
# it. Whoever starts a pipeline must be able to read that project.
include:
  - local: scanners.yml
  - local: charter.yml
    inputs:
      image: registry.example.com/acme/charter:1
      stage: .pipeline-policy-post

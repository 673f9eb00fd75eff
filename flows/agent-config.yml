# How GitLab runs this project's flows. It is read from the default branch only.
#
# The shipped flows reach GitLab through their tools and need no other host, image or set-up.
network_policy:
  include_recommended_allowed: false
  allow_all_unix_sockets: false

# For a Builder that runs the tests, name an image with git and your toolchain, and install the
# dependencies. `setup_script` runs outside the sandbox and holds the flow's token.
#
# image: registry.example.com/acme/toolchain:1
# setup_script:
#   - npm ci --ignore-scripts

# For a mirror of this repository: `uses: acme/charter@COMMIT`. It keeps nothing in the Actions
# cache, where any workflow of the default branch could swap the binary.
name: Set up charter
description: Puts charter on the PATH, from your image or built from this commit.

inputs:
  image:
    description: >-
      An image built from charter's Dockerfile, to copy the binary out of, on a Linux runner.
      Without it, charter is built, which needs rustup and takes some minutes.
    default: ""

runs:
  using: composite
  steps:
    - name: Copy charter out of the image
      if: inputs.image != ''
      shell: bash
      env:
        IMAGE: ${{ inputs.image }}
      run: |
        mkdir -p "$RUNNER_TEMP/charter/bin"
        container=$(docker create -- "$IMAGE")
        trap 'docker rm "$container"' EXIT
        docker cp "$container:/usr/local/bin/charter" "$RUNNER_TEMP/charter/bin/"
    - name: Build charter
      if: inputs.image == ''
      shell: bash
      # Outside the workspace, whose Cargo settings may be those of the change under judgement.
      working-directory: ${{ github.action_path }}
      run: |
        rust=$(sed -n 's/^rust-version = "\(.*\)"$/\1/p' Cargo.toml)
        rustup toolchain install "$rust" --profile minimal --no-self-update
        cargo "+$rust" install --locked --path . --root "$RUNNER_TEMP/charter"
    - name: Put it on the PATH
      shell: bash
      run: | # zizmor: ignore[github-env] the folder is the runner's own, and holds only charter
        echo "$RUNNER_TEMP/charter/bin" >> "$GITHUB_PATH"

name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  ci:
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    container:
      image: debian:12
      # Docker's default filter refuses `setarch -R`, which the sanitizers need on newer kernels.
      options: --security-opt seccomp=unconfined
    steps:
      # Without git, the checkout would be an archive, and the tests need a repository.
      - name: Install git and make
        run: |
          apt-get -qq update
          apt-get -qq install --no-install-recommends ca-certificates git make
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      # The runner owns the folder, and the container runs as root. A clone of it checks .git.
      - name: Trust the checkout
        run: |
          git config --global --add safe.directory "$GITHUB_WORKSPACE"
          git config --global --add safe.directory "$GITHUB_WORKSPACE/.git"
      - run: .ci/run

name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
      - run: rustup toolchain install 1.95 --profile default && rustup default 1.95
      - name: Allow user namespaces, which the tests of the jail and of a full disk need
        run: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      - uses: mamba-org/setup-micromamba@v2
      - run: .ci/run

  build:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-24.04, ubuntu-24.04-arm, macos-15]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
      - run: rustup toolchain install 1.95 --profile minimal && rustup default 1.95
      - name: Build and install as a user would
        run: ./install.sh --prefix "$RUNNER_TEMP/dist"
      - name: Pack, as an artifact would lose the file's mode
        run: tar -czf holdpoint.tar.gz -C "$RUNNER_TEMP/dist/bin" holdpoint
      - uses: actions/upload-artifact@v4
        with:
          name: holdpoint-${{ runner.os }}-${{ runner.arch }}
          path: holdpoint.tar.gz

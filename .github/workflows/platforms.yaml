name: Platforms

on:
  schedule:
    - cron: "43 3 * * 0"
  workflow_dispatch:

permissions:
  contents: read

concurrency: platforms

defaults:
  run:
    shell: bash

jobs:
  programs:
    name: Pinned programs on ${{ matrix.runner }}
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 20
    strategy:
      fail-fast: false
      matrix:
        runner: [macos-15, macos-15-intel, ubuntu-24.04-arm]
    steps:
      - &checkout
        uses: actions/checkout@v5
        with:
          persist-credentials: false
      - &python
        uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      - &install
        # Not requirements.txt, whose cryptography has no wheel for Intel Macs.
        run: pip install --prefer-binary ".[dev]"
      - name: Fetch and run each one, and not the runner's own
        shell: python
        run: |
          import os, subprocess
          from gherkube.clusters.programs import program
          from gherkube.config.model import ClusterSettings

          os.environ["PATH"] = ""
          for name in ("kind", "helm", "kustomize"):
              subprocess.run([program(name, ClusterSettings()), "version"], check=True)
          for version in ("1.29", "1.32", "1.34"):
              kubectl = program("kubectl", ClusterSettings(kubernetes=version))
              subprocess.run([kubectl, "version", "--client"], check=True)
      - run: gherkube lint
      - run: pytest tests/checks -q
      - name: The local cluster names the way on
        run: |
          status=0
          gherkube up 2> said || status=$?
          cat said
          test "$status" = 3
          grep -qi "use --cluster kind" said

  kind:
    # Hosted Macs with Apple silicon cannot run a virtual machine, and so no engine.
    name: kind on ${{ matrix.runner }}
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 60
    strategy:
      fail-fast: false
      matrix:
        runner: [macos-15-intel, ubuntu-24.04-arm]
    steps:
      - *checkout
      - *python
      - *install
      - name: Start an engine
        if: runner.os == 'macOS'
        run: |
          brew install colima docker
          colima start --cpu 3 --memory 8
      - name: Remove the runner's kind, so that gherkube fetches the one that it pins
        run: sudo rm -f /usr/local/bin/kind
      - name: Run the kopf example on kind
        timeout-minutes: 40 # less than the job's, so that a hung run's record is still uploaded
        working-directory: examples/kopf-pages
        run: gherkube run --cluster kind --reruns 1 --report "$GITHUB_WORKSPACE/reports/kind"
      - uses: actions/upload-artifact@v7
        if: always()
        with:
          name: report-${{ matrix.runner }}
          path: reports/kind
          overwrite: true

  windows:
    name: Windows names the way on
    runs-on: windows-2025
    timeout-minutes: 15
    steps:
      - *checkout
      - *python
      - run: pip install --prefer-binary .
      - run: |
          status=0
          gherkube run 2> said || status=$?
          cat said
          test "$status" = 3
          grep -q "WSL 2" said

name: Nightly

on:
  schedule:
    - cron: "17 2 * * *"
  workflow_dispatch:
    inputs:
      olm-release:
        description: A release of operator-controller, such as v1.2.3. Empty means the latest.

permissions:
  contents: read

concurrency: nightly

defaults:
  run:
    shell: bash

jobs:
  e2e:
    name: Kubernetes ${{ matrix.kubernetes }}, shard ${{ matrix.shard }}
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    strategy:
      fail-fast: false
      matrix:
        kubernetes: &versions ["1.33.7", "1.34.3"]
        shard: [1, 2, 3]
        include: # the node images of kind 0.31.0
          - kubernetes: "1.33.7"
            digest: d26ef333bdb2cbe9862a0f7c3803ecc7b4303d8cea8e814b481b09949d353040
          - kubernetes: "1.34.3"
            digest: 08497ee19eace7b4b5348db5c6a1591d7752b164530a36f855cb0f2bdcbadd48
    env:
      GHERKUBE_KIND_IMAGE: kindest/node:v${{ matrix.kubernetes }}@sha256:${{ matrix.digest }}
    steps:
      - &checkout
        uses: actions/checkout@v5
        with:
          persist-credentials: false
      - &python
        uses: actions/setup-python@v6
        with:
          python-version: "3.11"
          cache: pip
      - &pinned-kind
        name: Remove the runner's kind, so that gherkube fetches the one that it pins
        run: sudo rm -f /usr/local/bin/kind
      - name: Run the features on kind
        timeout-minutes: 50 # less than the job's, so that a hung run's record is still uploaded
        run: make e2e-kind ARGS="-n 2 --reruns 1 --shard ${{ matrix.shard }}/3 --report reports/shard"
      - uses: actions/upload-artifact@v7
        if: always()
        with:
          name: shard-${{ matrix.kubernetes }}-${{ matrix.shard }}
          path: reports/shard
          overwrite: true
          retention-days: 3

  report:
    name: Report for Kubernetes ${{ matrix.kubernetes }}
    needs: e2e
    if: ${{ !cancelled() }}
    runs-on: ubuntu-24.04
    timeout-minutes: 15
    strategy:
      fail-fast: false
      matrix:
        kubernetes: *versions
    steps:
      - *checkout
      - *python
      - uses: actions/download-artifact@v8
        with:
          pattern: shard-${{ matrix.kubernetes }}-*
          path: reports/shards
      - name: Merge the shards
        run: |
          make .venv/.ready
          # A single artifact is unpacked without a directory of its own.
          mapfile -t shards < <(find reports/shards -name results.jsonl -printf '%h\n' | sort)
          .venv/bin/gherkube report "${shards[@]}" --out reports/nightly
      - &summary
        name: Show the summary
        if: always()
        run: cat reports/nightly/summary.md >> "$GITHUB_STEP_SUMMARY"
      - uses: actions/upload-artifact@v7
        if: always()
        with:
          name: report-${{ matrix.kubernetes }}
          path: reports/nightly
          overwrite: true

  prove:
    name: The scenarios can fail
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    steps:
      - *checkout
      - *python
      - name: Allow the local cluster's sandbox
        run: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      - run: make prove ARGS="--report reports/nightly"
      - *summary
      - uses: actions/upload-artifact@v7
        if: always()
        with:
          name: report-prove
          path: reports/nightly
          overwrite: true

  generated:
    name: Generated cases
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    steps:
      - *checkout
      - *python
      - name: Allow the local cluster's sandbox
        run: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      - run: make test-generated

  upstream-olm:
    name: Upstream's OLM release
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
      - *checkout
      - *python
      - *pinned-kind
      - name: Fetch the release's manifest
        env:
          GH_TOKEN: ${{ github.token }}
          RELEASE: ${{ inputs.olm-release }}
        run: >
          gh release download ${RELEASE:+"$RELEASE"}
          --repo operator-framework/operator-controller
          --pattern operator-controller-experimental.yaml
          --dir upstream/release
      - name: Run the OLM suites on kind
        run: >
          make e2e-kind ARGS="--config upstream/olm.yaml features/objectset features/extension
          -n 2 --reruns 1 --report reports/nightly"
      - *summary
      - uses: actions/upload-artifact@v7
        if: always()
        with:
          name: report-upstream-olm
          path: reports/nightly
          overwrite: true

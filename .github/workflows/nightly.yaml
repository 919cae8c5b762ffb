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
    env:
      BASELINE: e2e-${{ matrix.kubernetes }}
    steps:
      - *checkout
      - *python
      - uses: actions/download-artifact@v8
        with:
          pattern: shard-${{ matrix.kubernetes }}-*
          path: reports/shards
      - &restore-baseline
        name: Fetch last night's record
        uses: actions/cache/restore@v5
        with:
          path: reports/baseline
          key: &baseline-key baseline-${{ env.BASELINE }}-run-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: baseline-${{ env.BASELINE }}-run-
      - name: Merge the shards
        run: |
          make .venv/.ready
          # A single artifact is unpacked without a directory of its own.
          mapfile -t shards < <(find reports/shards -name results.jsonl -printf '%h\n' | sort)
          .venv/bin/gherkube report "${shards[@]}" --out reports/nightly --baseline reports/baseline
      - &replace-baseline
        name: Make tonight's record the baseline
        if: always() && hashFiles('reports/nightly/results.jsonl') != ''
        run: install -D reports/nightly/results.jsonl reports/baseline/results.jsonl
      - &save-baseline
        uses: actions/cache/save@v5
        if: always() && hashFiles('reports/nightly/results.jsonl') != ''
        with:
          path: reports/baseline
          key: *baseline-key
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
    env:
      BASELINE: prove
    steps:
      - *checkout
      - *python
      - name: Allow the local cluster's sandbox
        run: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      - *restore-baseline
      - run: make prove ARGS="--report reports/nightly --baseline reports/baseline"
      - *replace-baseline
      - *save-baseline
      - *summary
      - uses: actions/upload-artifact@v7
        if: always()
        with:
          name: report-prove
          path: reports/nightly
          overwrite: true

  chaos:
    name: Faults, shard ${{ matrix.shard }}
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3]
    steps:
      - *checkout
      - *python
      - name: Allow the local cluster's sandbox
        run: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      - run: make chaos ARGS="--shard ${{ matrix.shard }}/3 --budget 35m --report reports/nightly"
      - *summary
      - uses: actions/upload-artifact@v7
        if: always()
        with:
          name: report-chaos-${{ matrix.shard }}
          path: reports/nightly
          overwrite: true

  seeded-bugs:
    name: Chaos finds the seeded bugs
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    steps:
      - *checkout
      - *python
      - uses: actions/setup-go@v6
        with:
          go-version-file: examples/go-workers/go.mod
          cache-dependency-path: examples/go-workers/go.sum
      - name: Allow the local cluster's sandbox
        run: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      - run: make test-chaos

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

  test:
    name: Tests and suites on stock Ubuntu
    runs-on: ubuntu-24.04 # which denies user namespaces, to a user who is not root
    timeout-minutes: 45
    steps:
      - *checkout
      - *python
      - run: make e2e
      - run: make test
        if: ${{ !cancelled() }}

  upstream:
    name: The latest release of ${{ matrix.repository }}
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    strategy:
      fail-fast: false
      matrix:
        include:
          - config: olm
            repository: operator-framework/operator-controller
            features: features/objectset features/extension
          - config: config-policy-controller
            repository: open-cluster-management-io/config-policy-controller
            features: features/operatorpolicy
          - config: kollect
            repository: platformrelay/kollect
            features: features/clusterscope
    env:
      BASELINE: upstream-${{ matrix.config }}
      GH_TOKEN: ${{ github.token }}
      GH_REPO: ${{ matrix.repository }}
    steps:
      - *checkout
      - *python
      - *pinned-kind
      - name: Find the latest release, and the one before
        run: |
          git ls-remote --tags --refs --sort=-v:refname "https://github.com/$GH_REPO" |
            sed 's|.*refs/tags/||' | grep -Ex 'v[0-9]+\.[0-9]+\.[0-9]+' > "$RUNNER_TEMP/tags"
          sed -n '1s/^/VERSION=/p; 2s/^/PREVIOUS=/p' "$RUNNER_TEMP/tags" | tee -a "$GITHUB_ENV"
      - name: Fetch the manifests of both
        if: matrix.config == 'olm'
        env:
          ASSET: operator-controller-experimental.yaml
          RELEASE: ${{ inputs.olm-release }}
        run: |
          if [ -n "$RELEASE" ]; then
            VERSION=$RELEASE
            PREVIOUS=$(grep -Fx -A1 -- "$RELEASE" "$RUNNER_TEMP/tags" | tail -n 1)
          fi
          gh release download "$VERSION" --pattern "$ASSET" --dir upstream/release
          gh release download "$PREVIOUS" --pattern "$ASSET" --dir upstream/release/previous
      - name: Fetch its manifests
        if: matrix.config == 'config-policy-controller'
        run: |
          to=upstream/release/config-policy-controller
          mkdir -p $to
          curl -fL "https://github.com/$GH_REPO/archive/refs/tags/$VERSION.tar.gz" |
            tar -xz -C $to --strip-components=1 "config-policy-controller-${VERSION#v}/deploy"
          sed -i "s/controller:latest/controller:$VERSION/" $to/deploy/operator.yaml
      - name: Fetch its chart and manifests
        if: matrix.config == 'kollect'
        run: |
          to=upstream/release/kollect
          mkdir -p $to/chart
          gh release download "$VERSION" --pattern "kollect-${VERSION#v}.tgz" --output - |
            tar -xz --strip-components=1 -C $to/chart
          gh release download "$VERSION" --pattern install.yaml --dir $to
          curl -fL --output-dir $to -O \
            "https://github.com/$GH_REPO/raw/$VERSION/config/olm/template/manifests/kollect.clusterserviceversion.yaml"
      - *restore-baseline
      - name: Run its suite on kind
        timeout-minutes: 50
        run: >
          make e2e-kind ARGS="--config upstream/${{ matrix.config }}.yaml ${{ matrix.features }}
          -n 2 --reruns 1 --report reports/nightly --baseline reports/baseline"
      - *replace-baseline
      - *save-baseline
      - *summary
      - uses: actions/upload-artifact@v7
        if: always()
        with:
          name: report-upstream-${{ matrix.config }}
          path: reports/nightly
          overwrite: true

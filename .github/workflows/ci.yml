name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  check:
    runs-on: ubuntu-latest
    container: python:3.11-bookworm
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v7
        with:
          fetch-depth: 0 # the metrics diff reads the base commit
      - run: git config --global --add safe.directory "$GITHUB_WORKSPACE"
      - run: bash .ci/run
      - name: Compare metrics with the base
        if: ${{ !cancelled() }}
        env:
          BASE: ${{ github.event.pull_request.base.sha || github.event.before }}
        run: |
          echo "### Metrics against the base (simulated data)" >> "$GITHUB_STEP_SUMMARY"
          if git cat-file -e "$BASE^{commit}"; then
            diff=$(.venv/bin/dvc metrics diff --md "$BASE")
            echo "${diff:-No metric changed.}" >> "$GITHUB_STEP_SUMMARY"
          else
            echo "There is no base commit." >> "$GITHUB_STEP_SUMMARY"
          fi

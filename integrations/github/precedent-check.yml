# Runs the lessons' checks on the lines that a pull request adds. It needs no secret and no model.
name: precedent check

on: pull_request

permissions: {}

concurrency:
  group: precedent-check-${{ github.event.pull_request.number }}
  cancel-in-progress: true

jobs:
  check:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    permissions:
      contents: read
      # Both are for code scanning. Without that, delete them and `sarif`, and findings come as annotations.
      security-events: write
      actions: read
    steps:
      - uses: actions/checkout@v6
        with:
          ref: ${{ github.event.pull_request.head.sha }}
          fetch-depth: 0
          persist-credentials: false
      - uses: OWNER/precedent@v0
        with:
          command: check
          sarif: true

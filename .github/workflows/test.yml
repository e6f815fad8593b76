---
name: Test

"on":
  push:
    branches: [main]
  pull_request:
  schedule:
    - cron: 17 2 * * *
  workflow_dispatch:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-24.04
    timeout-minutes: 300
    steps:
      - uses: actions/checkout@v4
      # 3.8 is the oldest Python on nodes, and 3.13 runs the newest ansible-core. The last is the default.
      - uses: actions/setup-python@v5
        with:
          python-version: |
            3.8
            3.13
            3.11
      - uses: actions/setup-go@v5
        with:
          go-version: stable
          cache: false
      - name: Test the change
        if: github.event_name == 'push' || github.event_name == 'pull_request'
        run: scripts/test
      - name: Test everything
        if: github.event_name == 'schedule' || github.event_name == 'workflow_dispatch'
        run: scripts/test --full

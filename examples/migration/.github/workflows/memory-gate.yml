# For a repository that has migration.py and live.toml at its root.
name: memory gate

# On push, not pull_request: a fork's code must never run beside the stores.
on:
  push:
  workflow_dispatch:

permissions:
  contents: read

jobs:
  gate:
    # It must reach the legacy stores. For a gate on dumps, ubuntu-latest will do.
    # The actions below run on Node 24, which needs version 2.327.1 of the runner or a later one.
    runs-on: self-hosted
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v6
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - name: Install memconform
        env:
          MEMCONFORM_SOURCE: ${{ vars.MEMCONFORM_SOURCE }} # a path, or git+URL@COMMIT
        run: pip install "$MEMCONFORM_SOURCE"
      - name: Gate
        env:
          POSTGRES_URL: ${{ secrets.LEGACY_POSTGRES_URL }}
        run: memconform gate live.toml --json reports/gate.json --junit reports/gate.xml --html reports/gate.html
      - uses: actions/upload-artifact@v6
        if: always()
        with:
          name: memory-gate
          path: reports/

name: test

on:
  push:
    branches: [main]
  pull_request:

permissions: {}

concurrency:
  group: test-${{ github.ref }}
  cancel-in-progress: true

jobs:
  test:
    name: make test-all
    runs-on: ubuntu-latest
    timeout-minutes: 45
    permissions:
      contents: read
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - uses: actions/setup-python@ece7cb06caefa5fff74198d8649806c4678c61a1 # v6.3.0
        with:
          # The last is flopwatch's own. Other projects' benchmarks may run on the first two.
          python-version: |
            3.10
            3.11
            3.15
      - run: sudo sh scripts/system-packages.sh drivers browser
      - run: pipx install uv
      - run: make test-all
        env:
          UV_TORCH_BACKEND: cpu

name: Checks
on:
  push:
    branches: [main]
  pull_request:
permissions:
  contents: read

jobs:
  checks:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version-file: .python-version
      - uses: quarto-dev/quarto-actions/setup@v2
        with:
          version: 1.9.38
      - run: .ci/run

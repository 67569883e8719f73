name: Test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-node@v5
        with:
          node-version: 22
      - run: rustup update stable
      - run: npm test
      - uses: ./
        with:
          before: tests/fixtures/build-slower.json
          after: tests/fixtures/build.json
          command: target/debug/tracedrop

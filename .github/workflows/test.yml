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
      - uses: actions/checkout@v7
      - uses: actions/setup-node@v7
        with:
          node-version: 24
      - run: rustup update stable
      - run: npm test
      - uses: ./
        with:
          before: tests/fixtures/build-slower.json
          after: tests/fixtures/build.json
          command: target/debug/tracedrop

name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

env:
  # A release uses a version of Rust that the tests have passed with, so that a new lint of clippy cannot block it.
  RUSTUP_TOOLCHAIN: "1.95.0"

jobs:
  page:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-node@v7
        with:
          node-version: 24
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN"
      - run: npm test
      - run: mkdir assets && npm pack --pack-destination assets && cp dist/tracedrop.html assets
      - uses: actions/upload-artifact@v7
        with:
          name: page
          path: assets

  command:
    strategy:
      matrix:
        include:
          # A program that is linked against musl needs no C library on the user's system.
          - { system: linux-x64, runner: ubuntu-24.04, target: x86_64-unknown-linux-musl }
          - { system: linux-arm64, runner: ubuntu-24.04-arm, target: aarch64-unknown-linux-musl }
          - { system: macos-arm64, runner: macos-latest, target: aarch64-apple-darwin }
          - { system: windows-x64, runner: windows-latest, target: x86_64-pc-windows-msvc, ending: .exe }
    runs-on: ${{ matrix.runner }}
    defaults:
      run:
        shell: bash
    env:
      NAME: tracedrop-${{ matrix.system }}
      TARGET: ${{ matrix.target }}
      PROGRAM: target/${{ matrix.target }}/release/tracedrop${{ matrix.ending }}
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-node@v7
        with:
          node-version: 24
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal --target "$TARGET"
      - run: cargo build --locked --release --target "$TARGET"
      - run: '"$PROGRAM" report tests/fixtures/build.json'
      - run: |
          mkdir "$NAME"
          cp "$PROGRAM" "$NAME"
          node scripts/notices.mjs > "$NAME/NOTICES.txt"
          tar -czf "$NAME.tar.gz" "$NAME"
      - uses: actions/upload-artifact@v7
        with:
          name: ${{ matrix.system }}
          path: ${{ env.NAME }}.tar.gz

  release:
    needs: [page, command]
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v8
        with:
          path: assets
          merge-multiple: true
      - run: gh release create "$GITHUB_REF_NAME" assets/* --draft --generate-notes --verify-tag
        env:
          GH_REPO: ${{ github.repository }}
          GH_TOKEN: ${{ github.token }}

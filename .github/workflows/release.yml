name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  page:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-node@v5
        with:
          node-version: 22
      - run: rustup update stable
      - run: npm test
      - run: mkdir assets && npm pack --pack-destination assets && cp dist/tracedrop.html assets
      - uses: actions/upload-artifact@v5
        with:
          name: page
          path: assets

  command:
    strategy:
      matrix:
        include:
          # The older the runner's C library, the more systems the program runs on.
          - { system: linux-x64, runner: ubuntu-22.04 }
          - { system: linux-arm64, runner: ubuntu-22.04-arm }
          - { system: macos-arm64, runner: macos-latest }
          - { system: windows-x64, runner: windows-latest, ending: .exe }
    runs-on: ${{ matrix.runner }}
    defaults:
      run:
        shell: bash
    env:
      NAME: tracedrop-${{ matrix.system }}
      PROGRAM: target/release/tracedrop${{ matrix.ending }}
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-node@v5
        with:
          node-version: 22
      - run: rustup update stable
      - run: cargo build --locked --release
      - run: '"$PROGRAM" report tests/fixtures/build.json'
      - run: |
          mkdir "$NAME"
          cp "$PROGRAM" "$NAME"
          node scripts/notices.mjs > "$NAME/NOTICES.txt"
          tar -czf "$NAME.tar.gz" "$NAME"
      - uses: actions/upload-artifact@v5
        with:
          name: ${{ matrix.system }}
          path: ${{ env.NAME }}.tar.gz

  release:
    needs: [page, command]
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v6
        with:
          path: assets
          merge-multiple: true
      - run: gh release create "$GITHUB_REF_NAME" assets/* --draft --generate-notes --verify-tag
        env:
          GH_REPO: ${{ github.repository }}
          GH_TOKEN: ${{ github.token }}

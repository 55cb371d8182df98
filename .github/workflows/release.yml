name: Release

on:
  push:
    tags: ["v[0-9]+.[0-9]+.[0-9]+*"]

permissions:
  contents: read

jobs:
  test:
    uses: ./.github/workflows/test.yml

  package:
    strategy:
      matrix:
        include:
          # The oldest Ubuntu, so that the program runs on older systems too.
          - { os: ubuntu-22.04, target: x86_64-unknown-linux-gnu }
          - { os: ubuntu-22.04-arm, target: aarch64-unknown-linux-gnu }
          - { os: macos-15, target: aarch64-apple-darwin }
          - { os: macos-15-intel, target: x86_64-apple-darwin }
          - { os: windows-2025, target: x86_64-pc-windows-msvc }
    runs-on: ${{ matrix.os }}
    timeout-minutes: 45
    steps:
      - run: git config --global core.autocrlf false
      - uses: actions/checkout@v5
      - name: Build the archive, and check that it has the tag's version
        shell: bash
        run: |
          archive=$(.ci/package ${{ matrix.target }})
          [[ $archive == *"/throughline-top-${GITHUB_REF_NAME#v}-${{ matrix.target }}.tar.gz" ]]
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.target }}
          path: target/package/*

  publish:
    needs: [test, package]
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v5
      - uses: actions/download-artifact@v5
        with:
          path: archives
          merge-multiple: true
      - name: Publish the archives, with the changelog's newest section
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          awk '/^## /{section++; next} section == 1' CHANGELOG.md >notes.md
          gh release create "$GITHUB_REF_NAME" archives/* --verify-tag --notes-file notes.md

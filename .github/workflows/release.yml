# Builds the native kernels on each system, and packs every package with all of them. It has not yet been run.
name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  kernels:
    strategy:
      matrix:
        # A library built on an old Linux loads on the newer ones.
        os: [ubuntu-22.04, ubuntu-22.04-arm, macos-latest, macos-15-intel]
    runs-on: ${{ matrix.os }}
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-node@v4
        with:
          node-version: 20
      - run: npm run -s compile && node packages/device-native/build.mjs --strict
      - run: npx vitest run --project unit device-native policy-onnx/test/families
      - uses: actions/upload-artifact@v4
        with:
          name: kernels-${{ matrix.os }}
          path: packages/device-native/prebuilds

  pack:
    needs: kernels
    runs-on: ubuntu-22.04
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-node@v4
        with:
          node-version: 20
      - uses: actions/download-artifact@v4
        with:
          pattern: kernels-*
          merge-multiple: true
          path: packages/device-native/prebuilds
      - run: npm run pack
      - uses: actions/upload-artifact@v4
        with:
          name: packs
          path: packs

name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  test:
    uses: ./.github/workflows/ci.yml

  publish:
    needs: test
    runs-on: ubuntu-24.04
    timeout-minutes: 15
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v4
      - name: Collect what each platform has built and tried
        uses: actions/download-artifact@v4
        with:
          path: built
      - name: Check that the tag is the version, and that every platform is there
        run: |
          version=${GITHUB_REF_NAME#v}
          mkdir dist
          cp "built/ubuntu-24.04/holdpoint-$version.tgz" dist
          for platform in {linux,darwin}-{x64,arm64}; do
            cp built/*/"holdpoint-$version-$platform.tar.gz" built/*/"holdpoint-$platform-$version.tgz" dist
          done
          cd dist && sha256sum holdpoint-* >SHA256SUMS
      - name: Publish the archives
        env:
          GH_TOKEN: ${{ github.token }}
        run: gh release view "$GITHUB_REF_NAME" >/dev/null 2>&1 || gh release create "$GITHUB_REF_NAME" dist/* --verify-tag --generate-notes
      - name: Publish to npm, with the package that picks a platform last
        env:
          NPM_TOKEN: ${{ secrets.NPM_TOKEN }}
        # What is there already is skipped, so that a run that failed half-way can be repeated.
        run: |
          version=${GITHUB_REF_NAME#v}
          registry=$(npm config get registry)
          npm config set "${registry#https:}:_authToken" "$NPM_TOKEN"
          for name in holdpoint-{linux,darwin}-{x64,arm64} holdpoint; do
            [ "$(npm view "$name@$version" version 2>/dev/null)" = "$version" ] || npm publish "./dist/$name-$version.tgz"
          done

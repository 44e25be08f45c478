# A tag such as v0.1.0 publishes both images and the chart to this repository's registry, and attaches the npm package.
name: Release

on:
  push:
    tags: ['v*']

permissions:
  contents: write
  packages: write

jobs:
  release:
    runs-on: ubuntu-24.04
    env:
      GH_TOKEN: ${{ github.token }}
    steps:
      - uses: actions/checkout@v5
        with: { persist-credentials: false }
      - uses: actions/setup-node@v5
        with: { node-version: 24, package-manager-cache: false }
      - uses: azure/setup-helm@v4
      - uses: docker/setup-qemu-action@v3
      - uses: docker/setup-buildx-action@v3

      - name: Check the tag
        run: |
          version=$(node --print 'require("./package.json").version')
          if [ "$GITHUB_REF_NAME" != "v$version" ]; then
            echo "The tag is $GITHUB_REF_NAME, but package.json says $version." >&2
            exit 1
          fi
          printf '%s\n' "VERSION=$version" "REGISTRY=ghcr.io/${GITHUB_REPOSITORY_OWNER,,}" >>"$GITHUB_ENV"

      - name: Build the npm package
        run: npm pack

      - name: Log in
        run: |
          docker login ghcr.io --username "$GITHUB_ACTOR" --password-stdin <<<"$GH_TOKEN"
          helm registry login ghcr.io --username "$GITHUB_ACTOR" --password-stdin <<<"$GH_TOKEN"

      - name: Push the images
        run: |
          for target in operator:berth helper:berth-helper; do
            docker buildx build --push --platform linux/amd64,linux/arm64 --sbom true \
              --label "org.opencontainers.image.source=$GITHUB_SERVER_URL/$GITHUB_REPOSITORY" \
              --target "${target%:*}" --tag "$REGISTRY/${target#*:}:$VERSION" .
          done

      - name: Push the chart, which then names those images
        run: |
          sed --in-place "s|^registry: .*|registry: $REGISTRY|" deploy/chart/values.yaml
          helm package deploy/chart --destination "$RUNNER_TEMP"
          helm push "$RUNNER_TEMP/berth-$VERSION.tgz" "oci://$REGISTRY/charts"

      - name: Publish the release
        run: gh release create "$GITHUB_REF_NAME" "berth-$VERSION.tgz" --verify-tag --generate-notes

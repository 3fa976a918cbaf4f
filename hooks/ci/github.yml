# Sets the status skein/attestation on open pull requests, from the attestations in their comments.
# See `skein help ci`.
#
# Set the repository variable SKEIN_PACKAGE to what `npm install` should fetch Skein from: a tarball's
# URL, or a Git URL that ends in #COMMIT.
#
# This job can write statuses, so it must never check out or run anything from a pull request.
name: Skein attestations

on:
  pull_request_target:
    types: [opened, reopened, synchronize, edited, closed]
  issue_comment:
    types: [created, edited, deleted]
  push:
    paths: [".skein-rules/**"]
  # Attestations expire without any event.
  schedule:
    - cron: "23 4 * * *"
  workflow_dispatch:

permissions: {}

jobs:
  reconcile:
    if: >-
      (github.event_name != 'push' || github.ref_name == github.event.repository.default_branch) &&
      (github.event_name != 'issue_comment' || (github.event.issue.pull_request &&
      (github.event.action == 'edited' || contains(github.event.comment.body, '<!-- skein'))))
    runs-on: ubuntu-latest
    timeout-minutes: 20
    # Each run covers every pull request, so one that is dropped from the queue loses nothing.
    concurrency:
      group: skein-attestations
      cancel-in-progress: false
    permissions:
      contents: read
      pull-requests: read
      statuses: write
    steps:
      - name: Install Skein
        env:
          SKEIN_PACKAGE: ${{ vars.SKEIN_PACKAGE }}
        run: |
          npm install --global --install-links --prefix "$RUNNER_TEMP/skein" \
            "${SKEIN_PACKAGE:?set the repository variable SKEIN_PACKAGE}"
          echo "$RUNNER_TEMP/skein/bin" >> "$GITHUB_PATH"
      - name: Check out the default branch
        uses: actions/checkout@v4
        with:
          ref: ${{ github.event.repository.default_branch }}
          fetch-depth: 0
          persist-credentials: false
      - name: Judge the open pull requests
        env:
          SKEIN_FORGE_TOKEN: ${{ github.token }}
        run: |
          skein attest reconcile --forge github --api-url "$GITHUB_API_URL" --project "$GITHUB_REPOSITORY" \
            --token-env SKEIN_FORGE_TOKEN \
            --target-url "$GITHUB_SERVER_URL/$GITHUB_REPOSITORY/actions/runs/$GITHUB_RUN_ID"

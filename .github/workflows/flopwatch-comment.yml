# Post the verdict of flopwatch-compare.yml. This has the write token, so it runs only the default
# branch's code, and takes the report as plain text.
name: flopwatch comment

on: # zizmor: ignore[dangerous-triggers] the one way to answer a fork without running its code
  workflow_run:
    workflows: [flopwatch compare]
    types: [completed]

permissions: {}

jobs:
  comment:
    name: comment
    if: github.event.workflow_run.conclusion == 'success' || github.event.workflow_run.conclusion == 'failure'
    runs-on: ubuntu-latest
    timeout-minutes: 15
    concurrency: flopwatch-comment-${{ github.event.workflow_run.display_title }}-${{ github.event.workflow_run.head_sha }}
    permissions:
      contents: read
      actions: read # download the report
      pull-requests: write # post it
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - uses: ./.github/actions/flopwatch # zizmor: ignore[self-repository]
      - uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
        with:
          pattern: flopwatch-report
          merge-multiple: true
          path: ${{ runner.temp }}/flopwatch-report
          run-id: ${{ github.event.workflow_run.id }}
          github-token: ${{ github.token }}
      - name: Post or update the comment
        run: flopwatch github comment
        env:
          GITHUB_TOKEN: ${{ github.token }}

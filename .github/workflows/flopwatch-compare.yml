# Compare a pull request with its merge base. This runs its code, so it has no write token.
# A fork's goes to GitHub's runner. To allow one commit on yours, run this workflow by hand.
# Edition 2. `flopwatch init` reads this line to tell whether the file is out of date.
name: flopwatch compare
# flopwatch-comment.yml takes the allowed commit from the end of this title.
run-name: ${{ inputs.commit && format('Compare {0}', inputs.commit) || '' }}

on:
  pull_request:
  workflow_dispatch:
    inputs:
      pull:
        description: The pull request's number
        required: true
      commit:
        description: Its last commit, which you have read, in all 40 digits
        required: true
      runner:
        description: A runner's label, if not the first in FLOPWATCH_RUNNERS

permissions: {}

concurrency:
  group: flopwatch-compare-${{ github.event.pull_request.number || inputs.pull }}
  cancel-in-progress: true

defaults:
  run:
    shell: bash
    working-directory: "."

jobs:
  compare:
    name: compare
    runs-on: >-
      ${{ (github.event_name == 'workflow_dispatch'
      || github.event.pull_request.head.repo.full_name == github.repository)
      && (inputs.runner || fromJSON(vars.FLOPWATCH_RUNNERS || '["ubuntu-latest"]')[0])
      || 'ubuntu-latest' }}
    timeout-minutes: 120
    permissions:
      contents: read
      pull-requests: read # check the allowed commit
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          fetch-depth: 0
          clean: false # keep what other workflows have left
          persist-credentials: false
      - uses: ./.github/actions/flopwatch # zizmor: ignore[self-repository]
        with:
          drivers: true
      - name: Compare with the merge base
        run: exec flopwatch github compare
        env:
          GITHUB_TOKEN: ${{ github.token }}
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@043fb46d1a93c77aae656e7c1c64a875d1fc6a0a # v7.0.1
        with:
          name: flopwatch-report
          path: ${{ runner.temp }}/flopwatch-report/report.json
          overwrite: true
          retention-days: 7

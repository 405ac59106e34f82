# Measure the default branch on every runner in the repository variable FLOPWATCH_RUNNERS,
# a JSON list of runner labels such as ["rtx-4090", "mac-mini"].
# Edition 2. `flopwatch init` reads this line to tell whether the file is out of date.
name: flopwatch track

on:
  push:
    branches: ["**"]
  schedule:
    - cron: "23 2 * * *"
  workflow_dispatch:

permissions: {}

jobs:
  track:
    name: ${{ matrix.runner }}
    if: >-
      github.event_name == 'schedule' ||
      github.ref == format('refs/heads/{0}', github.event.repository.default_branch)
    strategy:
      fail-fast: false
      matrix:
        runner: ${{ fromJSON(vars.FLOPWATCH_RUNNERS || '["ubuntu-latest"]') }}
    # A waiting run gives way to a newer one, which takes over its commits.
    concurrency: flopwatch-track-${{ matrix.runner }}
    # Each runner publishes for itself. A job after the whole matrix would wait a day for one
    # that is down.
    uses: ./.github/workflows/flopwatch-runner.yml # zizmor: ignore[self-repository]
    with:
      runner: ${{ matrix.runner }}
    permissions: # each job there takes only its part
      contents: write # push the results branch
      pages: write # publish the site
      id-token: write # prove to Pages where the site came from
      issues: write # report confirmed events

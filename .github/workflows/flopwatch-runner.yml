# One runner's share of flopwatch-track.yml.
# Edition 2. `flopwatch init` reads this line to tell whether the file is out of date.
name: flopwatch runner

on:
  workflow_call:
    inputs:
      runner:
        description: The runner's label, which is also its name in the results.
        type: string
        required: true

permissions: {}

defaults:
  run:
    shell: bash
    working-directory: "."

jobs:
  measure:
    name: measure
    runs-on: ${{ inputs.runner }}
    timeout-minutes: 350
    permissions:
      contents: read # this runs the project's code, so it may write nothing
    env:
      FLOPWATCH_MACHINE: ${{ inputs.runner }}
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          fetch-depth: 0
          clean: false # keep what other workflows have left
          persist-credentials: false
      - uses: ./.github/actions/flopwatch # zizmor: ignore[self-repository]
        with:
          drivers: true
      - name: Fetch the results
        id: fetch
        run: exec flopwatch sync --no-push
        env:
          GITHUB_TOKEN: ${{ github.token }}
      - name: Measure what is new
        timeout-minutes: 200
        # GitHub signals only a step's own process when it cancels it, hence `exec`.
        run: exec flopwatch track --time-limit 2h ${NIGHTLY:+--nightly}
        env: # a night's run shows what became of a machine, and a hosted one is new each time
          NIGHTLY: ${{ github.event_name == 'schedule' && runner.environment != 'github-hosted' && 'yes' || '' }}
      - name: Confirm this runner's events
        if: ${{ !cancelled() && steps.fetch.outcome == 'success' }}
        timeout-minutes: 120
        run: exec flopwatch github confirm --time-limit 1h
      - name: Collect the new results
        if: always() && steps.fetch.outcome == 'success'
        run: flopwatch github pack
      - if: always() && steps.fetch.outcome == 'success'
        uses: actions/upload-artifact@043fb46d1a93c77aae656e7c1c64a875d1fc6a0a # v7.0.1
        with:
          name: results-${{ inputs.runner }}
          path: ${{ runner.temp }}/flopwatch-results
          if-no-files-found: ignore
          overwrite: true
          retention-days: 30 # as long as `push` can be run again

  push:
    name: push
    needs: measure
    if: always()
    runs-on: ubuntu-latest
    timeout-minutes: 30
    permissions:
      contents: write # push the results branch
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - uses: ./.github/actions/flopwatch # zizmor: ignore[self-repository]
      - uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
        with:
          pattern: results-${{ inputs.runner }}
          merge-multiple: true
          path: ${{ runner.temp }}/flopwatch-results
      - name: Push the results
        run: exec flopwatch github push
        env:
          GITHUB_TOKEN: ${{ github.token }}
          FLOPWATCH_MACHINE: ${{ inputs.runner }}

  # Apart from `site`, whose environment would record a deployment even where none is made.
  pages:
    name: pages
    needs: push
    if: ${{ !cancelled() }}
    runs-on: ubuntu-latest
    timeout-minutes: 30
    permissions:
      contents: read
      pages: read # learn who could read the site
    outputs:
      allowed: ${{ steps.check.outputs.allowed }}
      url: ${{ steps.check.outputs.url }}
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          ref: ${{ github.ref }}
          fetch-depth: 0
          persist-credentials: false
      - uses: ./.github/actions/flopwatch # zizmor: ignore[self-repository]
      - name: Ask whether the site may go to Pages
        id: check
        run: flopwatch github pages
        env:
          GITHUB_TOKEN: ${{ github.token }}
          FLOPWATCH_PUBLIC_SITE: ${{ vars.FLOPWATCH_PUBLIC_SITE }}
      - name: Build the site as an artifact instead
        if: steps.check.outputs.allowed != 'true'
        run: |
          flopwatch sync --no-push
          flopwatch site --out "$RUNNER_TEMP/site"
        env:
          GITHUB_TOKEN: ${{ github.token }}
      - if: steps.check.outputs.allowed != 'true'
        uses: actions/upload-artifact@043fb46d1a93c77aae656e7c1c64a875d1fc6a0a # v7.0.1
        with:
          name: site-${{ inputs.runner }}-${{ github.run_attempt }}
          path: ${{ runner.temp }}/site
          retention-days: 14 # each run makes another, and a private repository pays for the room

  site:
    name: site
    needs: pages
    if: ${{ !cancelled() && needs.pages.outputs.allowed == 'true' }}
    runs-on: ubuntu-latest
    timeout-minutes: 30
    concurrency:
      group: flopwatch-site
      queue: max # by default, a third job would cancel the one that waits
    permissions:
      contents: read
      pages: write # publish the site
      id-token: write # prove to Pages where the site came from
    environment:
      name: github-pages
      url: ${{ steps.deploy.outputs.page_url || steps.stock.outputs.page_url }}
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          ref: ${{ github.ref }} # its newest commit, which other runners may have measured
          fetch-depth: 0
          persist-credentials: false
      - uses: ./.github/actions/flopwatch # zizmor: ignore[self-repository]
      - name: Build the site
        run: |
          flopwatch sync --no-push
          flopwatch site --out "$RUNNER_TEMP/site"
        env:
          GITHUB_TOKEN: ${{ github.token }}
          FLOPWATCH_SITE_URL: ${{ needs.pages.outputs.url }}
      - id: upload
        uses: actions/upload-pages-artifact@fc324d3547104276b827a68afc52ff2a11cc49c9 # v5.0.0
        with:
          name: site-${{ inputs.runner }}-${{ github.run_attempt }}
          path: ${{ runner.temp }}/site
      # Pages keeps its first site for a commit, so this names the results' commit and not the run's.
      # It asks again who could read the site, since this job may wait, or be run again much later.
      - name: Deploy the site
        id: deploy
        continue-on-error: true
        timeout-minutes: 10
        run: exec flopwatch github deploy
        env:
          GITHUB_TOKEN: ${{ github.token }}
          FLOPWATCH_SITE_ARTIFACT: ${{ steps.upload.outputs.artifact_id }}
          FLOPWATCH_PUBLIC_SITE: ${{ vars.FLOPWATCH_PUBLIC_SITE }}
      - name: Deploy under the run's commit instead
        id: stock
        if: steps.deploy.outcome == 'failure' && steps.deploy.outputs.allowed == 'true'
        uses: actions/deploy-pages@cd2ce8fcbc39b97be8ca5fce6e763baed58fa128 # v5.0.0
        with:
          artifact_name: site-${{ inputs.runner }}-${{ github.run_attempt }}

  issues:
    name: issues
    needs: [pages, site]
    if: ${{ !cancelled() }}
    runs-on: ubuntu-latest
    timeout-minutes: 30
    # One at a time, or two could each open the same issue.
    concurrency:
      group: flopwatch-issues
      queue: max
    permissions:
      contents: read
      issues: write # report confirmed events
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          ref: ${{ github.ref }}
          fetch-depth: 0
          persist-credentials: false
      - uses: ./.github/actions/flopwatch # zizmor: ignore[self-repository]
      - name: Open an issue for each confirmed event
        run: |
          flopwatch sync --no-push
          flopwatch github issues
        env:
          GITHUB_TOKEN: ${{ github.token }}
          FLOPWATCH_SITE_URL: ${{ needs.pages.outputs.url }}

#!/bin/sh
# Check the workflows and the site's script. A checker that cannot be had is skipped, except in CI.
set -eu

missing() {
  echo "$1" >&2
  [ -z "${CI:-}" ]
}
have() { command -v "$1" >/dev/null; }

.venv/bin/zizmor --offline --quiet .github

version=1.7.12
tools=$PWD/.venv/tools
PATH=$PATH:$tools/bin
if ! have actionlint && have micromamba; then
  micromamba create --yes --quiet --prefix "$tools" --channel conda-forge "actionlint=$version" ||
    true
fi
if ! have actionlint && have go; then # as on GitHub's runners
  GOBIN=$tools/bin GOTOOLCHAIN=auto go install "github.com/rhysd/actionlint/cmd/actionlint@v$version" ||
    true
fi
if have actionlint; then
  # GitHub has had `queue` since May 2026, and this actionlint does not know it.
  actionlint -ignore 'unexpected key "queue"' .github/workflows/*.yml
else
  missing "actionlint did not run. Put it, micromamba or go on the path."
fi

if have npx; then
  npx --yes --package typescript@7.1 tsc --project src/flopwatch/site
else
  missing "The site's script was not type-checked. That needs Node.js, with npx on the path."
fi

# Edition 2. `flopwatch init` reads this line to tell whether the file is out of date.
name: Install flopwatch
description: Put flopwatch on the path, from the source that requirements.txt beside this file names.

inputs:
  drivers:
    description: Get ready to measure. On GitHub's own runners, that includes software drivers.
    default: "false"

runs:
  using: composite
  steps:
    # A self-hosted runner has its own python3 and drivers.
    - if: runner.environment == 'github-hosted'
      uses: actions/setup-python@ece7cb06caefa5fff74198d8649806c4678c61a1 # v6.3.0
      with:
        python-version-file: .github/actions/flopwatch/python-version
        # Measured code can write to a cache, so a job that has a write token reads none.
        cache: ${{ inputs.drivers == 'true' && 'pip' || '' }}
        cache-dependency-path: "**/*requirements*.txt"
    - if: inputs.drivers == 'true' && runner.environment == 'github-hosted' && runner.os == 'Linux'
      shell: bash
      run: |
        sudo apt-get update -qq
        sudo apt-get install -qq --no-install-recommends pocl-opencl-icd mesa-vulkan-drivers libvulkan1
    - name: Install flopwatch
      shell: bash
      run: | # zizmor: ignore[github-env] the path is a constant
        source=.github/actions/flopwatch/requirements.txt
        if ! grep -q '^[^#[:space:]]' "$source"; then
          echo "::error file=$source::Add a line to $source: flopwatch @ git+https://HOST/OWNER/flopwatch@COMMIT"
          exit 1
        fi
        python3 -m venv "$RUNNER_TEMP/flopwatch"
        "$RUNNER_TEMP/flopwatch/bin/pip" install --quiet --requirement "$source"
        echo "$RUNNER_TEMP/flopwatch/bin" >> "$GITHUB_PATH"
    - name: Install the tools of asv's other environment types
      if: inputs.drivers == 'true'
      continue-on-error: true
      shell: bash
      run: |
        "$RUNNER_TEMP/flopwatch/bin/pip" install --quiet --only-binary :all: uv
        "$RUNNER_TEMP/flopwatch/bin/pip" install --quiet --only-binary :all: py-rattler pyyaml
    - name: Suit the runner
      if: inputs.drivers == 'true'
      shell: bash
      run: | # zizmor: ignore[github-env] these come from the runner, not from the event
        if [ "$RUNNER_ENVIRONMENT" != github-hosted ]; then
          # Any other workflow's checkout would clean the workspace.
          echo "FLOPWATCH_DATA_DIR=$RUNNER_TOOL_CACHE/flopwatch/$GITHUB_REPOSITORY_ID" >> "$GITHUB_ENV"
        elif command -v uv > /dev/null && ! command -v nvidia-smi > /dev/null; then
          # A CUDA build of torch would fill the disk. uv's downloads go into the cache that is kept.
          echo "UV_TORCH_BACKEND=cpu" >> "$GITHUB_ENV"
          echo "UV_CACHE_DIR=$(python3 -m pip cache dir)/uv" >> "$GITHUB_ENV"
        fi

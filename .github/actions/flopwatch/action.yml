name: Install flopwatch
description: Put flopwatch on the path, from the source that requirements.txt beside this file names.

inputs:
  drivers:
    description: On GitHub's own Linux runners, install the software OpenCL and Vulkan drivers.
    default: "false"

runs:
  using: composite
  steps:
    # A self-hosted runner has its own python3 and drivers.
    - if: runner.environment == 'github-hosted'
      uses: actions/setup-python@ece7cb06caefa5fff74198d8649806c4678c61a1 # v6.3.0
      with:
        python-version-file: .github/actions/flopwatch/python-version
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

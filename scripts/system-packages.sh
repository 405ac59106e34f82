#!/bin/sh
# Install the Debian packages that are missing, or print the command that does and fail.
# Arguments: drivers (OpenCL and Vulkan), browser (for the site's tests), venv.
set -eu

any() { [ -e "$1" ]; }
have() { command -v "$1" >/dev/null; }

missing=""
[ "$(uname)" = Linux ] || exit 0
for need in "$@"; do
  case $need in
    drivers)
      any /etc/OpenCL/vendors/*.icd || missing="$missing pocl-opencl-icd"
      any /usr/share/vulkan/icd.d/*.json || any /etc/vulkan/icd.d/*.json ||
        missing="$missing mesa-vulkan-drivers"
      PATH=$PATH:/sbin:/usr/sbin ldconfig -p | grep -q libvulkan.so.1 ||
        missing="$missing libvulkan1"
      ;;
    browser)
      have chromium || have chromium-browser || have google-chrome || missing="$missing chromium"
      ;;
    venv)
      missing="$missing $("$PYTHON" -c 'import sys; print("python3.%d-venv" % sys.version_info[1])')"
      ;;
  esac
done
[ -n "$missing" ] || exit 0

install="apt-get install -y --no-install-recommends$missing"
if [ "$(id -u)" = 0 ] && have apt-get; then
  echo "Installing$missing" >&2
  apt-get update -qq
  DEBIAN_FRONTEND=noninteractive $install -qq >/dev/null
else
  printf 'Some system packages are missing. On Debian or Ubuntu, this installs them:\n' >&2
  printf '  sudo sh -c "apt-get update && %s"\n' "$install" >&2
  exit 1
fi

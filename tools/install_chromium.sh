#!/usr/bin/env bash
# Makes sure of a browser for the workbench's tests. conda-forge has none, so this asks apt.
set -euo pipefail

for name in ${CHROMIUM:+"$CHROMIUM"} chromium chromium-browser google-chrome; do
    command -v "$name" >/dev/null && exit 0
done
if [ "$(id -u)" = 0 ] && command -v apt-get >/dev/null; then
    echo "Installing chromium with apt-get"
    apt-get update -qq
    DEBIAN_FRONTEND=noninteractive apt-get install -qq -y --no-install-recommends \
        chromium fonts-dejavu-core >/dev/null
else
    echo "simstage: the workbench's tests need Chromium or Chrome. Install one" \
        "(sudo apt-get install chromium), or name it in CHROMIUM." >&2
    exit 1
fi

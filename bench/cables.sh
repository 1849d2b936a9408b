#!/usr/bin/env bash
# Generating a pack beside usdcat; then every preset and connector against theory.
set -euo pipefail
PATH=$PWD/.env/test/bin:$PATH python3 bench/cables.py build/simstage

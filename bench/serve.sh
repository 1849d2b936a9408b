#!/usr/bin/env bash
# A served scene: how soon a saved file shows, whether a crowd slows the clock, and what SIGKILL loses.
set -euo pipefail

PYTHONPATH=tests/support python3 bench/serve.py
KILL_ROUNDS=200 python3 -m pytest -q -s tests/serve/twin/journal_test.py -k sigkill | sed -n '1p;/failed/p'

#!/usr/bin/env bash
# A project with a contract, in three states, each really run.
set -euo pipefail
source "$(dirname "$0")/../story.bash"

say "A withdrawal has lost its guard, and its test checks nothing."
cp "$steps"/1-lost-guard/*.py .
cat bank.py
expect 0 pytest --quiet
expect 1 kern gate

say "A real but weak test passes. Green tests with a counterexample are a conflict."
cp "$steps"/2-weak-test/*.py .
grep assert test_bank.py
expect 4 kern gate

say "The guard is back."
cp "$steps"/3-fixed/*.py .
grep '  if ' bank.py
expect 0 kern gate

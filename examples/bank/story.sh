#!/usr/bin/env bash
# One project in three states, each really run. Needs kern and pytest on the PATH.
set -euo pipefail
steps=$(cd "$(dirname "$0")" && pwd)
project=$(mktemp -d)
trap 'rm -rf "$project"' EXIT
cd "$project"

say() { printf '\n=== %s\n\n' "$1"; }

# Runs a command, which must end with the given exit code.
expect() {
    local wanted=$1 got=0
    shift
    printf '\n$ %s\n' "$*"
    "$@" || got=$?
    [[ $got == "$wanted" ]] || { echo "expected exit code $wanted, not $got" >&2; exit 1; }
}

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

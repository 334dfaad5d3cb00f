#!/usr/bin/env bash
# A project with no contracts, and two refactorings of it, each really run.
set -euo pipefail
source "$(dirname "$0")/../story.bash"

cp "$steps"/1-base/*.py .
export GIT_CONFIG_GLOBAL=/dev/null GIT_PAGER=cat
git init --quiet --initial-branch main
printf '__pycache__\n' > .gitignore
git add .
git -c user.name=kern -c user.email=kern@example.org commit --quiet --message "Give discounts"

say "A refactoring moves a boundary, and the tests stay green."
cp "$steps"/2-moved-boundary/*.py .
git diff
expect 0 pytest --quiet
expect 3 kern gate --since main

say "With the boundary back, the refactoring is proved to change nothing."
cp "$steps"/3-same/*.py .
grep 'return 10' shop.py
expect 0 kern gate --since main

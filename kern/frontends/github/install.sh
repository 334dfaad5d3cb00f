#!/usr/bin/env bash
# Installs the action's own checkout into an environment of its own, once in each job.
set -euo pipefail
source=$(cd "$(dirname "$0")/../../.." && pwd)
# Nothing of the workspace may be imported, by pip or by the build that it starts.
unset PYTHONPATH PYTHONHOME
cd "$RUNNER_TEMP"
environment=$PWD/kern-$(cksum <<<"$source" | cut -d ' ' -f 1)

find_python() {
    local each
    for each in python3 python3.{11..19} "${RUNNER_TOOL_CACHE:-/opt/hostedtoolcache}"/Python/3.*/*/bin/python3; do
        if "$each" -I -c 'import ensurepip, sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null; then
            echo "$each"
            return
        fi
    done
    return 1
}

if [[ ${RUNNER_OS:-} == Windows ]]; then
    echo "::error title=kern::kern does not run on Windows."
    exit 2
fi
if [[ ! -e $environment/installed ]]; then
    if ! python=$(find_python); then
        echo "::error title=kern::kern needs Python 3.11 or later, with venv. Add actions/setup-python before it."
        exit 2
    fi
    "$python" -I -m venv "$environment"
    # Compiling Z3 would hold up every job.
    pip=("$environment/bin/python" -I -m pip install --quiet --disable-pip-version-check --only-binary z3-solver)
    if ! "${pip[@]}" "$source" 2>&1 | tee "$environment/log"; then
        if grep -q 'No matching distribution found for z3-solver' "$environment/log"; then
            echo "::error title=kern::pip found no wheel of Z3 for this runner ($(uname -sm)), and kern does not compile it." \
                "Use Linux with glibc (2.27 or later on x86-64, 2.38 on arm64; not Alpine), or macOS 13 or later."
        fi
        exit 2
    fi
    touch "$environment/installed"
fi
{
    echo "python=$environment/bin/python"
    echo "state=$(mktemp -d "$PWD/kern-run-XXXXXXXX")"
} >>"$GITHUB_OUTPUT"

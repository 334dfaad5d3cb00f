# What the stories share. They need kern and pytest on the PATH, and run in a temporary folder.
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

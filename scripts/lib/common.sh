# shellcheck shell=bash
# Sourced by every script: the checkout's and the cache's places, messages, packages and the build.
set -euo pipefail

ROOT=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
CACHE=${PERFUZZ_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/perfuzz}
export ROOT CACHE

say() {
    echo "${0##*/}: $*" >&2
}

# die MESSAGE: exit code 125 means "could not test".
die() {
    say "$*"
    exit 125
}

# Prints the comment at the top of the running script.
print_help() {
    sed -n '/^# shellcheck/q; 2,/^[^#]/s/^# \{0,1\}//p' "$0"
}

usage_error() {
    say "$*"
    echo "Try '$0 --help'." >&2
    exit 2
}

as_root() {
    if ((EUID == 0)); then
        "$@"
    elif command -v sudo >/dev/null; then
        sudo "$@"
    else
        die "this needs root, and there is no sudo. Run as root: $*"
    fi
}

# install_packages NAME...: installs the Debian packages that are missing, and says which first.
install_packages() {
    local package missing=()
    if ! command -v apt-get >/dev/null; then
        say "no apt here; assuming that you have the equivalents of: $*"
        return
    fi
    for package; do
        [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] ||
            missing+=("$package")
    done
    ((${#missing[@]})) || return 0
    say "installing with apt: ${missing[*]}"
    as_root apt-get update -qq >&2 || say "apt-get update failed; trying with the lists at hand"
    as_root env DEBIAN_FRONTEND=noninteractive apt-get install -qq -y --no-install-recommends \
        "${missing[@]}" >&2 || die "could not install ${missing[*]}"
}

# build FOLDER [--target NAME] [CMAKE_OPTION...]: configures and builds, and shows the output only on
# failure.
build() {
    local folder=$1 target=all
    shift
    [[ ${1:-} != --target ]] || { target=$2 && shift 2; }
    mkdir -p "$folder"
    say "building in ${folder#"$PWD"/}"
    if ! { cmake -S "$ROOT" -B "$folder" "$@" && cmake --build "$folder" --target "$target" --parallel "$(nproc)"; } \
        >"$folder/build.log" 2>&1; then
        tail -n 60 "$folder/build.log" >&2
        die "the build failed; its log is $folder/build.log"
    fi
}

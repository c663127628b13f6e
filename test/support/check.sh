# shellcheck shell=bash
# Assertions for test scripts: . "$SOURCE/test/support/check.sh"
set -euo pipefail

fail() {
    echo "$*" >&2
    exit 1
}

skip() {
    echo "$*"
    exit 77
}

# compile SOURCE_FILE PROGRAM [FLAG...]: the file's path starts at test/.
compile() {
    # shellcheck disable=SC2086 # several flags, or none
    "$MPICC" -std=c11 -D_GNU_SOURCE -O1 -g -Wall -Wextra -Wshadow -Werror -pthread \
        -I"$SOURCE/test" "$SOURCE/test/$1" -o "$2" "${@:3}" ${TEST_LDFLAGS-}
}

# expect STATUS PATTERN COMMAND...: the command ends with that status ("error": any but 0), and a
# line of its output, which is left in the file "output", matches the extended regular expression.
expect() {
    local wanted=$1 pattern=$2 status=0
    shift 2
    "$@" >output 2>&1 || status=$?
    if [ "$wanted" = error ] && [ $status != 0 ]; then wanted=$status; fi
    [ $status = "$wanted" ] || fail "$* ended with $status, not $wanted: $(cat output)"
    [ -z "$pattern" ] || grep -qE -- "$pattern" output || fail "$* did not say '$pattern': $(cat output)"
}

# cached NAME COMMAND...: prints a folder that outlasts the run. On first use the command, which
# gets the folder as its first argument, makes it. Tests take turns at that.
cached() {
    local folder=${XDG_CACHE_HOME:-$HOME/.cache}/sluice-tests/$1
    mkdir -p "${folder%/*}"
    [ -e "$folder/complete" ] || (
        flock 9
        [ ! -e "$folder/complete" ] || exit 0
        rm -rf "$folder" && "$2" "$folder" "${@:3}" && touch "$folder/complete"
    ) 9>"${folder%/*}/lock" >&2 || exit
    echo "$folder"
}

# conda_environment NAME PACKAGE...: prints the folder of an environment, made on first use.
conda_environment() {
    cached "$1" create_conda_environment "${@:2}"
}

create_conda_environment() {
    micromamba create -y -q -p "$1" -c conda-forge "${@:2}"
}

need_program() {
    command -v "$1" >/dev/null || skip "$1 is not installed"
}

# shellcheck shell=bash
# Assertions on where mpiexec would place a job.
. "$SOURCE/test/support/check.sh"
unset OMP_NUM_THREADS {CUDA,ROCR,HIP}_VISIBLE_DEVICES UCX_NET_DEVICES

# placed COLUMNS VALUES ARGUMENT...: those columns of the table, row after row.
placed() {
    expect 0 '^rank +program +block +cores +cpus +numa +devices$' "$MPIEXEC" --dry-run "${@:3}"
    [ "$(tail -n +2 output | tr -s ' ' | cut -d ' ' -f "$1" | paste -sd '|')" = "$2" ] ||
        fail "mpiexec ${*:3} is not placed at $2:"$'\n'"$(cat output)"
}

# refused MESSAGE OPTION...
refused() {
    expect 2 "$1" "$MPIEXEC" "${@:2}" touch started
    [ ! -e started ] || fail "mpiexec ${*:2} started a rank"
}

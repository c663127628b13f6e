# shellcheck shell=bash
. "$SOURCE/test/support/check.sh"
export OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1

# drop_in PATTERN PROGRAM...: it succeeds on $RANKS ranks and prints that, and the loader starts
# Sluice in each rank, and no other MPI.
drop_in() {
    rm -f loader.*
    expect 0 "$1" "$MPIEXEC" --drop-in -n "$RANKS" -env LD_DEBUG libs \
        -env LD_DEBUG_OUTPUT "$PWD/loader" "${@:2}"
    grep -h 'calling init: .*/libmpi[a-z_]*\.so' loader.* >loaded
    [ "$(grep -cE '/libmpi(_abi)?\.so' loaded)" -ge "$RANKS" ] || fail "no Sluice: $(cat loaded)"
    if grep -vF "init: $(realpath "$PREFIX")/" loaded; then fail "$2 loaded another MPI"; fi
}

#!/bin/bash
# Debian's ScaLAPACK test programs, which check their own residuals.
# test: ranks=2,4 layouts=shm,ucx timeout=120 slow
. "$SOURCE/test/dropin/support.sh"
programs=/usr/lib/$(cc -print-multiarch)/scalapack/mpich-tests
[ -d "$programs" ] || skip "scalapack-mpi-test is not installed"

cp "$programs"/*.dat .
for program in xdlu xdllt; do
    drop_in '^ *[1-9][0-9]* tests completed and passed residual checks' "$programs/$program"
    if grep -E '^ *[1-9][0-9]* tests completed and failed' output; then fail "$program"; fi
done

#!/bin/bash
# Debian's ScaLAPACK test programs, which check their own residuals.
# test: ranks=2,4 layouts=shm,ucx timeout=120 slow
. "$SOURCE/test/dropin/support.sh"
programs=/usr/lib/$(cc -print-multiarch)/scalapack/mpich-tests
[ -d "$programs" ] || skip "scalapack-mpi-test is not installed"

# Without the estimates of condition numbers: in ScaLAPACK 2.2, pdlacon branches on a variable that
# its callers leave unset, so that ranks can part ways according to what their stacks held.
for input in LU.dat LLT.dat; do
    sed '/Test Cond\. Est\./s/^T/F/' "$programs/$input" >"$input"
done
for program in xdlu xdllt; do
    drop_in '^ *[1-9][0-9]* tests completed and passed residual checks' "$programs/$program"
    if grep -E '^ *[1-9][0-9]* tests completed and failed' output; then fail "$program"; fi
done

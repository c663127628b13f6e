#!/bin/bash
# Debian's NetPIPE binary, built for MPICH, passes its integrity check on Sluice.
# test: layouts=shm,ucx
. "$SOURCE/test/support/check.sh"
need_program NPmpich2

if ldd "$(command -v NPmpich2)" | grep -F "$PREFIX"; then fail "Sluice shadows MPICH unasked"; fi
export LD_LIBRARY_PATH=$PREFIX/lib/sluice/mpich
expect 0 "libmpich.so.12 => $PREFIX" ldd "$(command -v NPmpich2)"
expect 0 '' "$MPIEXEC" -n 2 NPmpich2 -i -n 10 -u 1048576
passes=$(grep -c 'Integrity check passed' output)
[ "$passes" = 36 ] || fail "only $passes checks passed: $(cat output)"

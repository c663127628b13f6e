#!/bin/bash
# The small MPI of examples/ builds on the installed device alone, and runs.
# test: layouts=shm,ucx,mixed
. "$SOURCE/test/support/check.sh"

read -ra flags < <(PKG_CONFIG_PATH=$PREFIX/lib/pkgconfig pkg-config --cflags --libs sluice-device)
cc -std=c11 -Wall -Wextra -Werror "$SOURCE"/examples/minimpi/*.c "${flags[@]}" -o ring

readelf -d ring >libraries
grep -q 'libsluice\.so' libraries || fail "it is not linked to the device"
! grep -q libmpi libraries || fail "it is linked to an MPI"
expect 0 '^1 ranks, 0 wrong elements$' ./ring
expect 0 '^4 ranks, 0 wrong elements$' "$MPIEXEC" -n 4 ./ring

#!/bin/bash
# A program that is linked to MPICH itself runs under our mpiexec.
# test:
. "$SOURCE/test/support/check.sh"
need_program mpicc.mpich

MPICC=mpicc.mpich compile cluster/traffic.c traffic -Wno-stringop-overflow
MPICC=mpicc.mpich compile mpiexec/failing.c failing
ldd traffic | grep -c libmpich >/dev/null || fail "the program is not MPICH's"
export UCX_TLS=self,sm
expect 0 '^appnums 0 1 1, universe 5,' "$MPIEXEC" -usize 5 ./traffic mpich : -n 2 ./traffic mpich
expect 9 '^mpiexec: rank 1 \(./failing\) aborted with status 9' "$MPIEXEC" -n 2 ./failing abort

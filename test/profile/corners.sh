#!/bin/bash
# The profile adds up no count that MPI ignores, and does not keep a rank that fails from ending.
# test: timeout=120
. "$SOURCE/test/support/check.sh"
compile profile/corners.c corners

expect 0 'MPI_Scatter +corners.c:[0-9]+ +2 +2 +4 B ' "$MPIEXEC" --profile -n 2 ./corners ignored
grep -qE 'MPI_Gather +corners.c:[0-9]+ +2 +2 +4 B ' output || fail "$(cat output)"
mkfifo alive
SLUICE_PROFILE=1 expect 3 '' "$MPIEXEC" -n 2 ./corners failure

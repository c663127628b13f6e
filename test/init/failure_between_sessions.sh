#!/bin/bash
# A rank that exits with an error between two sessions does not wait for ranks that wait for it.
# test: layouts=ucx timeout=120
. "$SOURCE/test/support/check.sh"

compile init/local_sessions.c program
expect error 'rank 1' "$MPIEXEC" -n 3 ./program failure

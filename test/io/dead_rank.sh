#!/bin/bash
# A collective call on a file fails when a rank has died.
# test: layouts=ucx timeout=180
. "$SOURCE/test/support/check.sh"

compile io/dead_rank.c dead_rank
for lifetime in 0 20000 21000 22000 23000; do
    rm -f scratch
    # A shell outlives the rank, so that mpiexec does not end the job first.
    expect 42 '' timeout 100 "$MPIEXEC" -n 1 ./dead_rank $lifetime \
        : -n 1 sh -c "./dead_rank $lifetime; sleep 100" : -n 2 ./dead_rank $lifetime
done

#!/bin/bash
# After a rank's death its locks are given up, the calls that need it fail, and the others work on.
# test: layouts=shm,ucx,mixed timeout=240
. "$SOURCE/test/support/check.sh"

compile rma/dead_rank.c dead_rank
# A shell outlives the victim, so that mpiexec does not end the job. On two nodes, rank 1 is on
# rank 0's and rank 3 is not.
for run in '1 updating 0' '1 queued 1' '3 queued 0' '3 updating 2'; do
    expect error '^all have survived$' timeout 50 "$MPIEXEC" -n 4 \
        sh -c "./dead_rank $run; [ \$? = 137 ] && sleep 50"
done

#!/bin/bash
# The checks of dead_rank.sh, for a rank that dies inside a job whose launcher lets the others go on.
# test: layouts=shm,mixed timeout=240
. "$SOURCE/test/support/check.sh"

compile coll/dead_rank.c dead_rank
# A shell outlives the victim, so that mpiexec does not end the job.
expect error '^all have survived$' timeout 200 "$MPIEXEC" -n 4 \
    sh -c "./dead_rank both; [ \$? = 137 ] && sleep 200"

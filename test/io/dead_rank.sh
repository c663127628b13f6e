#!/bin/bash
# A collective call on a file fails when a rank has died.
# test: timeout=240
. "$SOURCE/test/support/check.sh"

compile io/dead_rank.c dead_rank
for trial in 0 1 2 3 4; do
    rm -f port
    "$MPIEXEC" -n 1 ./dead_rank victim $trial >victim.log 2>&1 &
    expect 0 '' "$MPIEXEC" -n 3 ./dead_rank survivor $trial
    if wait $!; then fail "the victim has not died"; fi
done

# A shell outlives the victim, so that mpiexec does not end its job.
expect error '^all have survived$' timeout 100 "$MPIEXEC" -n 4 \
    sh -c "./dead_rank both 0; [ \$? = 137 ] && sleep 100"

# Rank 2 is then on another node than the shared pointer, and must still get its answer.
if [ -e "$PREFIX/lib/sluice/ucx.so" ]; then
    expect error '^all have survived$' env SLUICE_PRETEND_NODES=2 timeout 100 "$MPIEXEC" -n 4 \
        sh -c "./dead_rank both 0; [ \$? = 137 ] && sleep 100"
fi

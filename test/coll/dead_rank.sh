#!/bin/bash
# After a job has died, collectives fail wherever they depend on it, and end everywhere.
# test: timeout=240
# test: timeout=240 env=SLUICE_CHANNELS=ucx slow
# shellcheck source=test/support/check.sh
. "$SOURCE/test/support/check.sh"

compile coll/dead_rank.c dead_rank
for survivors in 1 3 8; do
    rm -f port
    "$MPIEXEC" -n 1 ./dead_rank victim >victim.log 2>&1 &
    expect 0 '' "$MPIEXEC" -n $survivors ./dead_rank survivor
    wait $! && fail "the victim has not died"
done

compile coll/late_death.c late_death
for constructor in 0 1 2 3; do
    rm -f port inner
    "$MPIEXEC" -n 1 ./late_death victim no $constructor >victim.log 2>&1 &
    expect 0 '' "$MPIEXEC" -n 3 ./late_death first no $constructor
    wait $! && fail "the victim has not died"

    rm -f port
    "$MPIEXEC" -n 1 ./late_death second yes $constructor &
    second=$!
    "$MPIEXEC" -n 1 ./late_death victim yes $constructor >victim.log 2>&1 &
    expect 0 '' "$MPIEXEC" -n 2 ./late_death first yes $constructor
    wait $! && fail "the victim has not died"
    wait $second
done

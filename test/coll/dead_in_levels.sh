#!/bin/bash
# On a node with several levels, a death fails collectives in the other subteams too. The victims
# are the leader of all, another leader, and a rank that leads nobody.
# test: env=SLUICE_PRETEND_CORES=10:5:5 timeout=120
. "$SOURCE/test/support/check.sh"

compile coll/dead_in_levels.c dead_in_levels
for victim in 0 5 13; do
    # A shell outlives the victim, so that mpiexec does not end the job.
    expect error '^all have survived$' timeout 100 "$MPIEXEC" -n 20 \
        sh -c "./dead_in_levels $victim; [ \$? = 137 ] && sleep 100"
done

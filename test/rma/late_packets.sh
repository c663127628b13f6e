#!/bin/bash
# What a dead rank has sent does not change a window after its lock has passed to another rank.
# test: timeout=90
. "$SOURCE/test/support/check.sh"

compile rma/late_packets.c late_packets
# Without the kernel's copy, the accumulate goes by messages also on a crowded node.
export SLUICE_KERNEL_COPY=0
# A shell outlives the victim, so that mpiexec does not end the job.
expect error '^nothing came late$' timeout 50 "$MPIEXEC" -n 3 \
    sh -c './late_packets; [ $? = 137 ] && sleep 50'

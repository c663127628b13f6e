#!/bin/bash
# Every way that a message can take, on any machine. The program sends ten messages in each trial.
# test:
. "$SOURCE/test/ucx/card.sh"

compile_with_card pt2pt/ways.c ways
export SLUICE_STATS=1

# try WAY_FROM_MALLOC WAY_FROM_ALLOC_MEM "WAY COUNT,..." VARIABLE...
try() {
    expect 0 '' env "${@:4}" "$MPIEXEC" -n 2 ./ways "$1" "$2"
    local counted
    counted=$(sed -n 's/^sluice: rank 0: way \(.*\): \(.*\) messages$/\1 \2/p' output | paste -sd,)
    [ "$counted" = "$3" ] || fail "with ${*:4} it counted '$counted', not '$3'"
}
try pipelined mapped 'pipelined 30,mapped 10' SLUICE_ONE_COPY_PERCENT=0
try kernel mapped 'pipelined 20,kernel 10,mapped 10' SLUICE_ONE_COPY_PERCENT=1000
try pipelined mapped 'pipelined 30,mapped 10' SLUICE_ONE_COPY_PERCENT=1000 SLUICE_KERNEL_COPY=0
try pipelined pipelined 'pipelined 40' SLUICE_CHANNELS=ucx TEST_CARD_UNUSED=1
try rdma rdma 'pipelined 20,rdma 20' SLUICE_CHANNELS=ucx

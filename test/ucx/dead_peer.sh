#!/bin/bash
# A peer's death gives an error, whether the two have met or not, and if it died before the call.
# test: layouts=shm,ucx timeout=180
. "$SOURCE/test/support/check.sh"

compile ucx/dead_peer.c dead_peer
# A shell outlives the rank, so that mpiexec does not end the job first.
survive() {
    expect error '^rank 0 has survived$' \
        timeout 100 "$MPIEXEC" -n 1 ./dead_peer "$@" : -n 1 sh -c "./dead_peer $*; sleep 100"
}
for how in send receive probe; do
    for when in met unmet early; do
        survive $how $when
    done
done
survive any met
survive buffered met

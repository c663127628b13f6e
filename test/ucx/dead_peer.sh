#!/bin/bash
# A peer's death gives an error, whether the two have met or not, and if it died before the call.
# test: layouts=shm,ucx timeout=180
. "$SOURCE/test/support/check.sh"

compile ucx/dead_peer.c dead_peer
# A shell outlives the rank, so that mpiexec does not end the job first.
survive() {
    rm -f ready silent dead
    expect error '^rank 0 has survived$' \
        timeout 100 "$MPIEXEC" -n 1 ./dead_peer "$@" : -n 1 sh -c "./dead_peer $*; touch dead; sleep 100"
}
moments=(met unmet early)
if [ -n "${GUEST_IMAGE-}" ]; then
    # With a card only timeouts tell, and UCX 1.13 asserts if one ends the setting up of a link.
    export UCX_KEEPALIVE_INTERVAL=1s UCX_UD_TIMEOUT=4s UCX_RC_TIMEOUT=200ms
    "$PREFIX/bin/sluice-info" >info
    if grep -q 'UCX 1\.13' info; then moments=(met); fi
fi
for how in send receive probe; do
    for when in "${moments[@]}"; do
        survive $how "$when"
    done
done
survive any met
survive elsewhere met
survive buffered met

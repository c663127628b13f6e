#!/bin/bash
# test: layouts=ucx timeout=120
. "$SOURCE/test/ucx/card.sh"

compile_with_card memory/pinning.c pinning
compile_on_device memory/unfit.c unfit card.o -rdynamic
quietly "$MPIEXEC" -n 2 ./unfit
SLUICE_REGISTER_LIMIT=4M quietly "$MPIEXEC" -n 2 ./pinning
SLUICE_REGISTER_LIMIT=4M quietly "$MPIEXEC" -n 2 ./pinning unwatched

# Only a real device counts against the limit, and root is exempt.
if [ -n "${GUEST_IMAGE-}" ]; then
    chmod a+rwx .
    quietly prlimit --memlock=$((64 << 20)) setpriv --reuid=1000 --regid=1000 --clear-groups \
        "$MPIEXEC" -n 2 ./pinning rlimit
fi

#!/bin/bash
# A sample of the other tests, none of which --check may accuse. `test/run --check` runs them all.
# test: timeout=600 slow args=messages
# test: timeout=600 slow args=others
. "$SOURCE/test/support/check.sh"

under_check() {
    python3 "$SOURCE/test/run" --prefix "$PREFIX" --check --abis mpich --ranks 3 --layouts "$@"
}

if [ "$1" = messages ]; then
    under_check shm pt2pt/{matching,medley,modes,partitioned,errors}.c request/{forms,generalized}.c \
        datatype/random.c init/sessions.c attr/callbacks.c dynamic/spawn.c threads/multiple.c
else
    under_check shm coll/{random,shortcuts}.c rma/{atomics,regions}.c io/{calls,datarep}.c
    under_check shm,mixed pt2pt/large_forms.c rma/epochs.c topo/neighbors.c
fi

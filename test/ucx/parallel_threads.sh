#!/bin/bash
# test: layouts=ucx timeout=120
. "$SOURCE/test/ucx/card.sh"

compile ucx/parallel_threads.c plain -rdynamic "${ucx_flags[@]}"
quietly "$MPIEXEC" -n 2 ./plain
quietly "$MPIEXEC" -n 2 ./plain refuse
[ -z "${GUEST_IMAGE-}" ] || exit 0
compile_with_card ucx/parallel_threads.c pretending
quietly "$MPIEXEC" -n 2 ./pretending

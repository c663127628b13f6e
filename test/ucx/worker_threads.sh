#!/bin/bash
# test: layouts=ucx timeout=120
. "$SOURCE/test/ucx/card.sh"

export UCX_MEM_EVENTS=n # as the device has it when it loads the module
module=$PREFIX/lib/sluice/ucx.so
compile ucx/worker_threads.c plain -I"$SOURCE/src" -rdynamic "${ucx_flags[@]}"
quietly ./plain "$module"
[ -z "${GUEST_IMAGE-}" ] || exit 0
compile ucx/worker_threads.c pretending -I"$SOURCE/src" card.o -rdynamic "${ucx_flags[@]}"
quietly ./pretending "$module"

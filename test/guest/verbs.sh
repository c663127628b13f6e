#!/bin/bash
# The ucx channel on real verbs. The first argument names a part, and the others go to guest/run:
# --transport ud, --ucx 1.22. The guest has one CPU, so the parts run side by side.
# test: layouts=ucx slow timeout=1200 args=channel
# test: layouts=ucx slow timeout=1200 args=messages
# test: layouts=ucx slow timeout=1200 args=collectives
. "${SOURCE:=$(dirname "$0")/../..}/test/support/check.sh"

[ "$(id -u)" = 0 ] || skip "making the guest needs root"
need_program qemu-system-x86_64

case ${1-} in
channel)
    choice=(--layouts ucx --ranks 4 --skip ucx/pretend_card.sh ucx/ memory/ rma/{atomics,errors}.c)
    ;;
messages)
    choice=(--layouts ucx --ranks 3 pt2pt/{cancel,errors,matching,modes,packed_once,partitioned}.c
        pt2pt/{sleep,small_sends,stress}.c rma/{absent_target,epochs,order,random,threads}.c)
    ;;
collectives)
    choice=(--layouts mixed --ranks 3 memory/ coll/{errors,progress,random,same_bits}.c)
    ;;
*) fail "usage: verbs.sh channel|messages|collectives [ARGUMENT...]" ;;
esac
exec "$SOURCE/test/guest/run" --prefix "$PREFIX" "${@:2}" -v "${choice[@]}"

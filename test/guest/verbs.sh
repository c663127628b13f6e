#!/bin/bash
# The ucx channel on real verbs. Its arguments go to guest/run: --transport ud, --ucx 1.22.
# test: layouts=ucx slow timeout=1200
. "${SOURCE:=$(dirname "$0")/../..}/test/support/check.sh"

[ "$(id -u)" = 0 ] || skip "making the guest needs root"
need_program qemu-system-x86_64

# The guest has one CPU, so two of them share the work.
in_guest() {
    "$SOURCE/test/guest/run" --prefix "$PREFIX" "${options[@]}" -v "$@"
}
options=("$@")
in_guest --layouts ucx --ranks 4 --skip ucx/pretend_card.sh ucx/ memory/ rma/{atomics,errors}.c &
channel=$!
status=0
in_guest --layouts ucx --ranks 3 pt2pt/{cancel,errors,matching,modes,packed_once,partitioned}.c \
    pt2pt/{sleep,small_sends,stress}.c rma/{absent_target,epochs,order,random,threads}.c || status=1
wait $channel || status=1
in_guest --layouts mixed --ranks 3 memory/ coll/{errors,progress,random,same_bits}.c || status=1
exit $status

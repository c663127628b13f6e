#!/bin/bash
# The ordinary tests pass with their buffers in the stand-in's GPU memory. Those of dying ranks take
# long, and are left to a run by hand.
# test: args=node slow timeout=900
# test: args=network slow timeout=900
# test: args=staged slow timeout=900
. "$SOURCE/test/support/check.sh"

run() {
    "$SOURCE/test/gpu/run" --prefix "$PREFIX" --jobs 1 --patience 4 --skip={coll,io,rma}/dead_ "$@"
}

broadest=(pt2pt/{medley,modes,partitioned} datatype/random coll/{same_bits,progress} io/random
    rma/{order,atomics} topo/neighbors)
case $1 in
node) run --quick --ranks 3 ;;
network)
    [ -e "$PREFIX/lib/sluice/ucx.so" ] || skip "Sluice was built without UCX"
    run --layouts mixed --ranks 4 "${broadest[@]}" pt2pt/stress {coll,rma}/random
    ;;
staged)
    export SLUICE_GPU_IPC=0 SLUICE_GPU_KERNELS=0
    run --quick --ranks 4 --kinds device,device/host "${broadest[@]}" coll/halves op/
    ;;
esac

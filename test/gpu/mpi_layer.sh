#!/bin/bash
# Collectives on mixed kinds of memory, the calls that stage, and the queries for support.
# test: timeout=300
. "$SOURCE/test/gpu/support.sh"

prepare_driver
for name in collectives stages queries; do
    compile "gpu/$name.c" "$name" -isystem "$cuda_include" -Wl,--no-as-needed "${gpu_libraries[@]}"
done

"$MPIEXEC" -n 1 ./queries gpu
CUDA_VISIBLE_DEVICES=-1 "$MPIEXEC" -n 1 ./queries
"$MPIEXEC" -n 2 ./stages
"$MPIEXEC" -n 2 ./collectives
"$MPIEXEC" -n 3 ./collectives one-node
[ ! -e "$PREFIX/lib/sluice/ucx.so" ] || SLUICE_PRETEND_NODES=2 "$MPIEXEC" -n 4 ./collectives

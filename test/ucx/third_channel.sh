#!/bin/bash
# A channel that the build has never heard of carries a job.
# test:
. "$SOURCE/test/support/check.sh"

# Modules are found beside the library, so a copy of that keeps the installation as it is.
mkdir -p lib/sluice
cp "$PREFIX/lib/libmpi.so.12" lib
cc -std=c11 -D_GNU_SOURCE -shared -fPIC -I"$SOURCE/src" "$SOURCE/test/ucx/datagram.c" \
    -o lib/sluice/datagram.so
compile ucx/order.c order

export LD_LIBRARY_PATH=$PWD/lib SLUICE_STATS=1
expect 0 'datagram rendezvous' env SLUICE_CHANNELS=datagram "$MPIEXEC" -n 2 ./order
expect 0 'datagram eager' env SLUICE_CHANNELS=shm,datagram SLUICE_PRETEND_NODES=2 "$MPIEXEC" -n 3 ./order
expect error 'only one of "datagram" and "datagram"' env SLUICE_CHANNELS=datagram,datagram ./order

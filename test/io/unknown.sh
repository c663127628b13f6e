#!/bin/bash
# The way for unknown file systems, on this machine's own. nfs.sh tries it with two caches.
# test: layouts=mixed
. "$SOURCE/test/support/check.sh"

for name in calls random no_locks; do compile io/$name.c $name "$SOURCE/test/io/unknown.c"; done
"$MPIEXEC" -n 2 ./calls
"$MPIEXEC" -n 3 ./random 20
"$MPIEXEC" -n 2 ./no_locks two-nodes
SLUICE_PRETEND_NODES=1 "$MPIEXEC" -n 2 ./no_locks
# Lustre, GPFS and BeeGFS are often mounted without locks, and several clients may still write.
for type in 0x0bd00bd0 0x47504653 0x19830326; do
    FILE_SYSTEM=$type "$MPIEXEC" -n 2 ./no_locks
done

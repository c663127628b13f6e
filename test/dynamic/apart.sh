#!/bin/bash
# Jobs that were started apart meet at a port, and the server outlives its first client.
# test: abis=mpich,standard layouts=shm,ucx
# shellcheck source=test/support/check.sh
. "$SOURCE/test/support/check.sh"

compile dynamic/apart.c apart
"$MPIEXEC" -n 2 ./apart server &
server=$!
expect 0 '' "$MPIEXEC" -n 2 ./apart client
expect 0 '' "$MPIEXEC" -n 2 ./apart sessions
expect 0 '' ./apart client
wait $server

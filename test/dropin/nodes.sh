#!/bin/bash
# A module for Open MPI in an interpreter, on two nodes: it runs with --drop-in, and fails without.
# test: timeout=600 slow
. "$SOURCE/test/dropin/support.sh"
need_program mpiexec.hydra
use_debian_open_mpi # first, since the nodes cannot download
. "$SOURCE/test/cluster/nodes.sh"

job=(--launcher hydra --launcher-exec "$remote" -hosts "n1:2,n2:2" -n 4
    /usr/bin/python3 -m mpi4py.bench helloworld)
expect 0 'process 3 of 4 on n2' "$MPIEXEC" --drop-in "${job[@]}"
expect error 'add --drop-in' "$MPIEXEC" "${job[@]}"

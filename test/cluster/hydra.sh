#!/bin/bash
# Two nodes under Hydra, directly and through mpiexec.
# test: timeout=240 slow
. "$SOURCE/test/cluster/nodes.sh"
need_program mpiexec.hydra
. "$SOURCE/test/pmi/probe.sh"
hydra=(mpiexec.hydra -launcher ssh -launcher-exec "$remote" -hosts "n1:2,n2:2")
mpiexec=("$MPIEXEC" --launcher hydra --launcher-exec "$remote")

# With more ranks than slots, the mapping repeats.
expect 0 'rank=4/5 node=0/2 local=3' "${hydra[@]}" -n 5 ./probe describe values rejoin memory names unsupported
runs_as_asked "${mpiexec[@]}"
# An allocation, and a list of hosts that is too long for an argument.
printf 'n2\nn1\nn2\n' >nodefile
PBS_NODEFILE=nodefile expect 0 '' "${mpiexec[@]}" hostname
[ "$(sort output | paste -s -d ' ')" = 'n1 n2 n2' ] || fail "under PBS: $(cat output)"
printf 'n2\nn1\n%.0s' {1..2000} >long
expect 0 '' "${mpiexec[@]}" -f long -n 3 hostname
[ "$(sort output | paste -s -d ' ')" = 'n1 n2 n2' ] || fail "with a long list: $(cat output)"

compile cluster/traffic.c traffic
ran_on_two_nodes '0 0 0 0' -1 "${hydra[@]}" -n 4 ./traffic
ran_on_two_nodes '0 1 1 1' 7 "${mpiexec[@]}" -hosts n1,n2 -usize 7 -n 1 ./traffic : -n 3 ./traffic

SLUICE_BLOCKS=a=core:1 expect 0 '^appnums' "${hydra[@]}" -n 4 ./traffic
[ "$(grep -c 'warning: SLUICE_BLOCKS is ignored' output)" = 1 ] || fail "not one warning: $(cat output)"

finds_deadlocks 4 "${hydra[@]}" -n 4

compile cluster/dynamic.c dynamic
expect 0 '' "${hydra[@]}" -n 4 ./dynamic
expect 0 '^6 together' "${hydra[@]}" -n 3 ./dynamic 3

compile init/local_sessions.c local_sessions
expect 0 '' "${hydra[@]}" -n 3 ./local_sessions restarts
expect 0 '' "${hydra[@]}" -n 3 ./local_sessions world

ends_legally "$some_ways" "${hydra[@]}" -n 2
ends_legally "$all_ways" "${hydra[@]}" -n 4
expect error '' "${hydra[@]}" -n 2 ./ending again crash

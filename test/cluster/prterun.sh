#!/bin/bash
# Two nodes under PRRTE, directly and through mpiexec. PRRTE has races that end in a hang, and a busy
# machine makes them likelier, so no other test runs beside this one.
# test: timeout=300 slow alone
. "$SOURCE/test/support/check.sh"
need_program micromamba
[ -e "$PREFIX/lib/sluice/pmix.so" ] || skip "Sluice was built without libpmix"
prrte=$(conda_environment prrte openmpi=5.0.11)
PATH=$PATH:$prrte/bin
libpmix6=$(conda_environment pmix6 libpmix=6.1.0)
. "$SOURCE/test/cluster/nodes.sh"
. "$SOURCE/test/pmi/probe.sh"
prterun=(prterun --allow-run-as-root --prtemca plm_ssh_agent "$remote" --host "n1:2,n2:2"
    -x UCX_NET_DEVICES -x UCX_TLS)
mpiexec=("$MPIEXEC" --launcher prterun --launcher-exec "$remote")

# Joining again is left to ending.c, below, since PRRTE needs the ranks of a node to wait for each other.
expect 0 'rank=3/4 node=1/2 local=2' "${prterun[@]}" -n 4 ./probe describe values memory names unsupported
# The same build, on newer libraries.
for library in "$prrte" "$libpmix6"; do
    expect 0 'rank=3/4 node=1/2 local=2' "${prterun[@]}" -n 4 \
        env "LD_LIBRARY_PATH=$library/lib" ./probe describe values memory names unsupported
done
expect 0 'children ran' "${prterun[@]}" -n 1 ./probe spawn
expect 7 'giving up' "${prterun[@]}" -n 4 ./probe abort
runs_as_asked "${mpiexec[@]}"
printf 'rank 0=n2 slot=0\r\nrank 1=n1 slot=0\r\n' >ranks
# shellcheck disable=SC2016 # for the ranks' shell
expect 0 '^0 n2$' "${mpiexec[@]}" --rankfile ranks sh -c 'echo $PMIX_RANK $(hostname); sleep 0.2'

compile cluster/traffic.c traffic
ran_on_two_nodes '0 0 0 0' 4 "${prterun[@]}" -x SLUICE_STATS -n 4 ./traffic
printf 'n1 slots=2\nn2 slots=2\n' >hostfile
ran_on_two_nodes '0 1 1 1' 4 "${mpiexec[@]}" -f hostfile -n 1 ./traffic : -n 3 ./traffic

finds_deadlocks 5 "${prterun[@]}" -n 4

compile cluster/dynamic.c dynamic
expect 0 '' "${prterun[@]}" -n 4 ./dynamic
expect 0 '^4 together' "${mpiexec[@]}" -f hostfile -n 1 ./dynamic 3

# A job that starts again loses a race in PRRTE's PMIx about once in twenty, and then hangs: see
# docs/clusters.md. Only such a job gets further tries, and only if it hangs.
past_race() {
    [ "${*: -2:1}" = again ] || { "$@"; return; }
    local status
    for _ in 1 2 3 4; do
        status=0
        timeout -k 5 15 "$@" >try 2>&1 || status=$?
        [ $status = 124 ] || [ $status = 137 ] || break
    done
    cat try
    return $status
}
ends_legally "$some_ways" past_race "${prterun[@]}" -n 2
ends_legally "$all_ways" past_race "${prterun[@]}" -n 4
for library in "$prrte" "$libpmix6"; do
    ends_legally again:_exit past_race "${prterun[@]}" -n 4 env "LD_LIBRARY_PATH=$library/lib"
done

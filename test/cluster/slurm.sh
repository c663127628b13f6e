#!/bin/bash
# Two nodes under Slurm with both its plugins, directly and through mpiexec.
# test: timeout=240 slow
. "$SOURCE/test/cluster/nodes.sh"
need_program slurmctld
need_program munged
[ -e "$PREFIX/lib/sluice/pmix.so" ] || skip "Sluice was built without libpmix"

start_slurm() {
    mkdir -p /run/munge /run/slurm/{state,n1,n2,tmp-n1,tmp-n2}
    export SLURM_CONF=$PWD/slurm.conf
    echo CgroupPlugin=cgroup/v1 >cgroup.conf
    cat >slurm.conf <<'END'
ClusterName=test
SlurmctldHost=n1
SlurmUser=root
StateSaveLocation=/run/slurm/state
SlurmdSpoolDir=/run/slurm/%n
TmpFS=/run/slurm/tmp-%n
SlurmdPidFile=/run/slurm/%n.pid
SlurmctldPidFile=/run/slurm/controller.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
SelectType=select/cons_tres
SlurmdParameters=config_overrides
NodeName=n[1-2] CPUs=2
PartitionName=all Nodes=ALL Default=YES
END
    (umask 077 && head -c 128 /dev/urandom >/run/munge/key)
    munged --force --key-file /run/munge/key --log-file /run/munge/log --seed-file /run/munge/seed
    slurmctld -D -c >controller.log 2>&1 &
    for node in n1 n2; do
        "$remote" $node "SLURM_CONF=$SLURM_CONF slurmd -D" >$node.log 2>&1 &
    done
}

start_slurm
. "$SOURCE/test/pmi/probe.sh"
for _ in {1..600}; do
    [ "$(sinfo -h -o '%D %T' 2>&1)" != "2 idle" ] || break
    sleep 0.2
done
expect 0 '^2 idle$' sinfo -h -o '%D %T'

for plugin in pmi2 pmix; do
    expect 0 'rank=3/4 node=1/2 local=2' srun --mpi=$plugin -N 2 -n 4 ./probe describe values rejoin memory unsupported
done
expect 0 '' srun --mpi=pmi2 -N 2 -n 4 ./probe names
SLURM_OVERLAP=1 expect 0 'children ran' salloc -Q -N 2 -n 4 srun --mpi=pmi2 -N 1 -n 1 ./probe spawn
expect error 'cannot spawn processes: not supported' srun --mpi=pmix -n 1 ./probe spawn
expect error 'use srun --mpi=pmix or --mpi=pmi2' srun --mpi=none -N 2 -n 4 ./probe
runs_as_asked "$MPIEXEC" --launcher srun

compile cluster/traffic.c traffic
ran_on_two_nodes '-1 -1 -1 -1' 4 srun --mpi=pmi2 -N 2 -n 4 ./traffic
ran_on_two_nodes '0 0 0 0' 4 srun --mpi=pmix -N 2 -n 4 ./traffic
# In an allocation of several nodes, mpiexec needs no option.
ran_on_two_nodes '0 1 1 1' 4 salloc -Q -N 2 -n 4 "$MPIEXEC" -n 1 ./traffic : -n 3 ./traffic
# One node, which is not the one that salloc leaves us on.
expect 0 '^n2$' salloc -Q -N 1 -w n2 "$MPIEXEC" hostname

# Its two jobs share the nodes.
export -f finds_deadlocks compile expect fail
salloc -Q -N 2 -n 4 bash -ec 'finds_deadlocks 6 srun --overlap --mpi=pmix -N 2 -n 4'
expect error '^sluice: deadlock: ' timeout -k 5 100 srun --mpi=pmi2 -N 2 -n 4 ./deadlocked ring

compile cluster/dynamic.c dynamic
for plugin in pmi2 pmix; do
    expect 0 '' srun --mpi=$plugin -N 2 -n 4 ./dynamic
done
SLURM_OVERLAP=1 expect 0 '^4 together' salloc -Q -N 2 -n 4 "$MPIEXEC" -n 2 ./dynamic 2
# A lone manager's worker on the other node, with and without a named device.
compile dynamic/family.c family
for devices in UCX_NET_DEVICES=eth0 --unset=UCX_NET_DEVICES; do
    SLURM_OVERLAP=1 expect 0 'together: n1 n2$' \
        env $devices salloc -Q -N 2 -n 4 srun --mpi=pmi2 -N 1 -n 1 -w n1 ./family 1@n2
done

for plugin in pmi2 pmix; do
    ends_legally "$some_ways" srun --mpi=$plugin -K -N 1 -n 2
    ends_legally "$all_ways" srun --mpi=$plugin -K -N 2 -n 4
done

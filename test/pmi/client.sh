#!/bin/bash
# The client alone, under mpiexec, under Hydra, and with a launcher that cannot be reached.
# test:
. "$SOURCE/test/pmi/probe.sh"

expect 0 'rank=0/1 node=0/1 local=1 appnum=0' ./probe describe values rejoin memory names no_server
expect 0 '' ./probe stopped
expect 7 '^giving up' ./probe abort

expect 0 'rank=2/3 node=0/1 local=3 appnum=1 universe=9 ' \
    "$MPIEXEC" -usize 9 -n 2 ./probe describe values rejoin memory names : ./probe describe values rejoin memory names
MPIEXEC_UNIVERSE_SIZE=4 expect 0 'children ran, in a universe of 5' "$MPIEXEC" -n 2 ./probe spawn
MPIEXEC_UNIVERSE_SIZE=4 expect 0 ' universe=4 ' "$MPIEXEC" ./probe describe blocks
expect 0 '' "$MPIEXEC" ./probe stopped
expect 7 '^mpiexec: rank 1 \(./probe\) aborted with status 7: giving up$' "$MPIEXEC" -n 2 ./probe abort
# A script may run one program after another, and each gets fresh memory.
expect 0 '' "$MPIEXEC" -n 3 sh -c './probe memory values rejoin && ./probe memory values rejoin'
# A job may be started from inside another's.
expect 0 'rank=2/3' "$MPIEXEC" -n 2 "$MPIEXEC" -n 3 ./probe describe memory

# answers_prompt COMMAND...: the answer is given only once the prompt has come through a pipe.
answers_prompt() {
    rm -f answers
    mkfifo answers
    "$@" ./probe prompt 0<>answers | { read -r -t 20 -d '?' _ && echo y >answers && cat; }
}
expect 0 '' answers_prompt "$MPIEXEC"

expect 1 'cannot reach the launcher through PMI_FD=99' env PMI_FD=99 PMI_RANK=0 PMI_SIZE=2 ./probe
expect 1 'PMI_SIZE says that a launcher started 2 ranks' env PMI_SIZE=2 ./probe
expect 1 'use srun --mpi=pmix or --mpi=pmi2' env SLURM_STEP_NUM_TASKS=4 ./probe
expect 1 'a PMIx launcher started this process, but' env PMIX_NAMESPACE=x PMIX_RANK=0 ./probe
expect 0 'rank=0/1' env SLURM_STEP_NUM_TASKS=1 ./probe describe

need_program mpiexec.hydra
hydra() {
    unshare --map-root-user --net --uts sh -c 'ip link set lo up && hostname localhost && exec mpiexec.hydra "$@"' - "$@"
}
hydra true || skip "no network namespace can be made"
expect 0 'rank=1/2 node=0/1 local=2 appnum=0 universe=-1' hydra -n 2 ./probe describe values rejoin memory names unsupported
expect 0 'children ran' hydra -n 1 ./probe spawn
expect 0 'launcher=hydra_pmi_proxy' hydra -n 1 sh -c './probe launcher; exit'
expect 0 '' answers_prompt hydra -n 1
expect 7 '^giving up' hydra -n 2 ./probe abort
expect error 'without -pmi-port' hydra -pmi-port -n 2 ./probe

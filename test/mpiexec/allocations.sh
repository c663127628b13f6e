#!/bin/bash
# Allocations of Slurm, PBS and LSF, and what is handed to other launchers, which are mocks here.
# test:
# shellcheck disable=SC2016 # variables are for the mocks' shell
. "$SOURCE/test/mpiexec/tables.sh"
export HWLOC_SYNTHETIC='package:2 core:4 pu:1'

# A mock prints its words, and copies any file of mpiexec's among them.
mkdir mocks
for name in srun prterun mpiexec.hydra; do
    printf '#!/bin/sh\necho %s "$@"\n%s\n' $name \
        'for word; do case $word in */proc/*) /bin/cat "/${word#*/}" >given;; esac; done' >mocks/$name
done
chmod +x mocks/*
# goes COMMAND OPTION...: the launcher's command matches that.
goes() {
    expect 0 "^$1" env PATH="$PWD/mocks" "$MPIEXEC" "${@:2}" /bin/true
}

(
    export SLURM_JOB_NUM_NODES=1 SLURM_JOB_NODELIST=node17 SLURM_TASKS_PER_NODE=3
    goes 'srun .* --ntasks 3 '
    SLURM_NTASKS=2 goes 'srun .* --ntasks 2 '
    SLURMD_NODENAME=node16 goes srun
    SLURMD_NODENAME=node17 placed 1 '0|1|2' x
    SLURM_JOB_NODELIST=$(hostname) placed 1 '0|1|2' x
    SLURM_STEP_ID=0 placed 1 '0|1' -n 2 x
    placed 1 0 -rmk user x
    export SLURM_JOB_NUM_NODES=3 SLURM_JOB_NODELIST='node[1-3]' SLURM_TASKS_PER_NODE='4(x2),1'
    goes 'srun .* --ntasks 9 '
    SLURMD_NODENAME=node1 goes 'srun .* --ntasks 12 --ntasks-per-node 4 ' -map-by ppr:2:package
    refused 'cannot count the parts of other nodes' -map-by ppr:2:package
    goes 'prterun .* pe-list=0-1' --cpu-set 0-1
    SLURM_TASKS_PER_NODE=many refused "SLURM_TASKS_PER_NODE: 'many'"
)

goes 'mpiexec.hydra -hosts a:1,b:1 -n 2 ' --launcher hydra -hosts a,a,b,b -ppn 1
goes 'prterun .* --host a:2,b:2 -n 4 ' -hosts a,a,a,b,b,b -map-by ppr:2:node
goes 'mpiexec.hydra -hosts a:1,b:1,a:1,b:1 -n 4 ' --launcher hydra -hosts a,a,b,b -map-by node

printf 'a\nb\na\nb\nb\n' >nodes
for variable in PBS_NODEFILE=nodes LSB_DJOB_HOSTFILE=nodes 'LSB_MCPU_HOSTS=a 2 b 3 ' 'LSB_HOSTS=a a b b b'; do
    (
        export "${variable?}"
        goes 'prterun .* --host a:2,b:3 -n 5 '
        goes 'mpiexec.hydra -hosts a:1,b:1 -n 2 ' --launcher hydra -ppn 1
        goes 'prterun .* --host c:1 -n 1 ' -hosts c
        placed 1 0 --launcher local x
        PMI_RANK=0 placed 1 0 x
    )
done
printf '%s\n' "$(hostname)"{,,} >nodes
PBS_NODEFILE=nodes placed 1 '0|1|2' x
PBS_NODEFILE=missing refused 'PBS_NODEFILE: cannot read missing'
LSB_MCPU_HOSTS='a 2 b' refused 'LSB_MCPU_HOSTS: b is not followed by its number'

# Slots and their limits.
printf 'a slots=1 max_slots=2\nb max_slots=1\nc slots=3\n' >hosts
hydra=(--launcher hydra -f hosts)
goes 'mpiexec.hydra -hosts a:1,b:1,c:3,a:1,c:6 -n 10 ' "${hydra[@]}" -n 10
goes 'mpiexec.hydra -hosts a:1,b:1,c:3 -n 5 ' "${hydra[@]}" -map-by node
goes 'mpiexec.hydra -hosts c:3,a:1 -n 4 ' "${hydra[@]}" -host c,a
refused 'host file, which lacks d' "${hydra[@]}" -host d
refused '6 ranks would oversubscribe the hosts, which take at most 5' "${hydra[@]}" --dry-run -n 6 --nooversubscribe
refused '3 ranks would oversubscribe the hosts' -host localhost:2 -n 3 -map-by :nooversubscribe
refused '9 ranks would oversubscribe the 8 CPUs' -n 9 --nooversubscribe

# An option goes to a launcher that has it, or is refused.
goes 'prterun .*--bind-to none .*--output timestamp --stdin=1 ' -hosts a,b --stdin 1 --timestamp-output
PATH=$PWD/mocks:$PATH refused 'use -outfile-pattern' -hosts a,b --output-filename logs
goes 'mpiexec.hydra .*-bind-to user:1,0 -gpus-per-proc 1 .*-envlist A,B ' -hosts a -bind-to user:1,0 -g 1 -genvlist A,B
goes 'srun .*--input=none --output=o.%t --error=all .*--gpus-per-task 2 ' --launcher srun --stdin none -outfile o.%r -g 2
refused 'srun, .* has nothing for --timestamp-output; --launcher prterun has' --dry-run --launcher srun --timestamp-output
printf '\xef\xbb\xbfrank 1 = +n0 slot = 0:1, 2\r\nrank 0=b slot=3\r\n' >ranks
goes 'prterun .*--map-by rankfile:FILE=.* --host b:1,a:1 -n 2 ' -hosts a,b -rf ranks
diff given <(printf 'rank 0=b slot=3\nrank 1=a slot=0:1,2\n')

# 100,000 slots, in few lines and in many, go in a file.
seq -f 'node%05g.cluster.example.org:100' 1000 >few
seq -f 'node%06g.a-rather-long-name.cluster.example.org' 100000 >many
for hosts in few many; do
    for order in slot node; do
        goes 'srun .*--ntasks 100000 --nodelist /' --launcher srun -f $hosts -map-by $order
        [ "$(wc -l <given)" = 100000 ] || fail "srun got $(wc -l <given) slots"
        for launcher in hydra prterun; do
            goes '.* (-f|--hostfile) /.* -n 100000 ' --launcher $launcher -f $hosts -map-by $order
            [ "$(awk -F '[:=]' '{ n += $2 } END { print n }' given)" = 100000 ] || fail "$launcher lost slots"
        done
    done
done

# cpu_ms HOSTS: of the handover of so many. Sixteen times the hosts would take 256 times as long if
# the work were quadratic.
cpu_ms() {
    head -n "$1" many >some
    local TIMEFORMAT='%3U + %3S'
    echo $(($({ time PBS_NODEFILE=some "$MPIEXEC" --dry-run --launcher prterun true >/dev/null; } 2>&1 |
        sed -E 's/([0-9]+)\.([0-9]+)/10#\1\2/g')))
}
small=$(cpu_ms 6250) large=$(cpu_ms 100000)
[ "$large" -le $((64 * (small + 10))) ] || fail "6,250 hosts took $small ms, and 100,000 took $large"

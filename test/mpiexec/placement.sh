#!/bin/bash
# Binding and resource blocks, on described machines and on this one.
# test:
# shellcheck disable=SC2016 # variables are for the ranks' shells
. "$SOURCE/test/mpiexec/tables.sh"

# Two packages of two NUMA nodes of two cores of two threads.
export HWLOC_SYNTHETIC='package:2 numa:2(memory=1GiB) core:2 pu:2'
cpus=5
placed $cpus '0-15' a
placed $cpus '0-7|8-15' -map-by slot:oversubscribe -n 2 a
placed $cpus '0-3|4-7|8-11|12-15' -ppn 4 a
placed $cpus '0-1|2-3|4-5' -map-by core -n 3 a
MPIEXEC_OPTIONS='-map-by core -n 3' placed $cpus '0-1|2-3|4-5' a
MPIEXEC_OPTIONS='-bind-to "core:2" -n 3' placed $cpus '0-7|8-15' -bind-to package -n 2 a
MPIEXEC_OPTIONS='-n 2 a' refused "MPIEXEC_OPTIONS: 'a' is not an option"
placed 4 "$(yes unbound | head -17 | paste -sd '|')" -n 17 a
placed 4 'unbound|unbound' -bind-to none -n 2 a
placed $cpus '0|1|2' -bind-to hwthread -n 3 a
placed $cpus '0|2' -map-by core -bind-to hwthread -n 2 a
placed $cpus '0-7|8-15|0-7' -bind-to socket -n 3 a
placed $cpus '0-3|4-7' --bind-to numa -n 2 a
placed $cpus '0-3|8-15|4-7' -map-by package -n 3 a
placed $cpus '0-1|8-9|2-3' -map-by package -bind-to core:report -n 3 a
OMP_NUM_THREADS=1 placed $cpus '0-1|8-9|2-3' -map-by package -n 3 a
placed $cpus '0-3|4-7|8-15' -map-by ppr:2:package -n 3 a
placed $cpus '0|8|1|9|2-3|10-11|4-5|12-13|6-7|14-15' -map-by package -n 10 a
placed $cpus '0-5|6-11' -map-by slot:PE=3:oversubscribe -n 2 a
placed $cpus '0-3|4-7' -bind-to core:2 -n 2 a
placed $cpus '0-7|8-15' -genv OMP_NUM_THREADS 4 -n 2 a
OMP_NUM_THREADS=2 placed $cpus '0-3' a
OMP_NUM_THREADS='3, 1' placed $cpus '0-5|6-11' -n 2 a
OMP_NUM_THREADS=2,2 placed $cpus '0-7' a
OMP_NUM_THREADS=8 placed $cpus '0-7|8-15' -n 2 a
OMP_NUM_THREADS=9 placed 4 'unbound|unbound' -n 2 a
OMP_NUM_THREADS=4 placed $cpus '0-1' -bind-to core a
placed $cpus '0-1|2-7|8-15' -env OMP_NUM_THREADS 1 a : -env OMP_NUM_THREADS 3 b : c
placed $cpus '0-1|4-5' -map-by core:2 -bind-to core -n 2 a
placed $cpus '0-7|8-15|0-7' -bind-to core:4 -n 3 a
placed $cpus '0-3|4-7|8-11|12-15' -map-by ppr:2:package a
placed $cpus '0-3|4-7|8-11|12-15' -map-by ppr:1:numa:PE=2 a
placed $cpus '0|1|2' -map-by ppr:2:core -n 3 a
refused '-bind-to holds for the whole job' -bind-to core true : -bind-to none
placed $cpus '0-1|2-3' -bind-to core a : -bind-to core b

# CPUs by number.
placed $cpus '0,2|5|0,2' -bind-to user:0+2,5 -n 3 a
placed $cpus '0|1|2' -bind-to rr -n 3 a
placed $cpus '2-5|12-15' --cpu-set 1-2,6,7 -n 2 a
placed $cpus '2-3|2-3|2-3' --cpu-set 1 -n 3 a
placed $cpus '2-5|2-5' --cpu-list 1,2 -bind-to cpu-list -n 2 a
for earlier in cpu-list cpu-list:ordered rr user:0; do
    MPIEXEC_OPTIONS="-bind-to $earlier" placed $cpus '2|3' --cpu-list 1,2 -bind-to hwthread -n 2 a
done
placed $cpus '3|1' -map-by pe-list=3,1:ordered:hwtcpus -n 2 a
printf 'rank 2=+n0 slot=1:*\n# a remark\nrank 0=localhost slot=1:0-1\nrank 1=localhost slot=0:1;7\n' >ranks
placed $cpus '8-11|2-3,14-15|8-15' --rankfile ranks a
placed $cpus '8-11|2-3,14-15' -rf ranks a : b
refused 'ranks has no line for rank 3' -rf ranks -n 4
refused 'names CPU 16, which is not among the CPUs that mpiexec has \(0-15\)' -bind-to user:16
refused 'names core 8' --cpu-set 0-2000000000
refused 'ranks:3: slot= names core 0, which is not among' --cpu-set 0 -rf ranks
refused "needs a list of CPUs such as 0,2-3, not '3-1'" --cpu-set 3-1
refused 'cannot go with a list' -bind-to rr --block a=core:1

block_cores_numa=3,4,6
placed $block_cores_numa 'a 0-1 -|a 2 -|b 4-5 -|- 3,6-7 -' --block a=core:3 -n 2 x : --block b=core:2 y : z
placed $block_cores_numa 'a 0 -|b 4-7 -' --block a=core:1 x : --block b=cpu:1 y
placed $block_cores_numa 'a 0 0|b 2 1' --block a=core:1,memory:1G x : --block b=core:1,memory:512M y
placed $block_cores_numa 'a 0-7 0-3' --block a=core:8,memory:1G x
placed $block_cores_numa 'a 0 0-1' --block a=core:1,memory:1536MiB x
placed $block_cores_numa 'a 0 -|a 1 -' --block a=core:2 x : --block a y
placed $cpus '0|1|2' --block a=hwt:3 -n 3 x
placed $cpus '0-1|0-1|0-1|2-15' --block a=core:1 -n 3 x : y
SLUICE_BLOCKS='a=core:1; b=core:2' placed 3,4 'b 0-1' --block b x

refused "block 'a' needs core:9, but the machine has core:8" --block a=core:9
refused "block 'a' needs memory:5G, but the machine has memory:4G" --block a=memory:5G
refused "block 'a' needs gpu:1, but the machine has gpu:0" --block a=gpu:1
refused "needs its cpu, core and hwt units apart, but the machine has only hwt:16" --block a=cpu:2,core:1
refused "block 'b' needs core:3, but the other blocks in use leave core:2" --block a=core:6 true : --block b=core:3
refused "block 'a' is already defined" --block a=core:1 true : --block a=core:1
refused "no block is named 'a'" --block a
refused "unknown type 'cores'; did you mean core" --block a=cores:1
refused "core needs a count from 1 up, not '1k'" --block a=core:1k
refused "core is given twice" --block a=core:1,core:1
refused "is not NAME=TYPE:COUNT" --block core:1
refused "at most 1024 characters" --block "a=core:$(printf '%02000d' 1)"
HWLOC_SYNTHETIC=nonsense refused 'does not describe a machine'
unset HWLOC_SYNTHETIC

# Two packages of four cores. The first has a GPU; the second has two, and a network card.
export HWLOC_XMLFILE=$SOURCE/test/mpiexec/machine.xml
cores_devices=4,7
placed $cores_devices '4-5 gpu1,gpu2' --block a=core:2,gpu:2 x
placed $cores_devices '4 gpu1,mlx5_0' --block a=core:1,gpu:1,network:1 x
placed $cores_devices '4-7 -|0-1 gpu0' --block a=core:4 x : --block b=core:2,gpu:1 y
placed $cores_devices '4-5 mlx5_0|6-7 mlx5_0' --block a=network:1 -n 2 x
placed $cores_devices '0-2 gpu0|3-5 gpu0|6-7 -' --block solver=core:6,gpu:1 -n 2 x : --block viz=core:2 y
CUDA_VISIBLE_DEVICES=2 placed $cores_devices '4 gpu2' --block a=core:1,gpu:1 x
refused "needs gpu:4, but the machine has gpu:3" --block a=gpu:4

gpus=(sh -c 'echo "$PMI_BLOCK sees ${CUDA_VISIBLE_DEVICES-all}."')
expect 0 '^0 +sh +a ' "$MPIEXEC" --report-bindings --block a=gpu:2 "${gpus[@]}" : --block b=gpu:1 "${gpus[@]}" \
    : --block c=core:1 "${gpus[@]}" : "${gpus[@]}"
diff <(grep sees output | LC_ALL=C sort) <(printf '%s\n' ' sees all.' 'a sees 1,2.' 'b sees 0.' 'c sees .')
HWLOC_XMLFILE=missing.xml refused 'cannot be read as a topology'
unset HWLOC_XMLFILE

# For real: what the table says is what the kernel has.
affinity=(awk '/Cpus_allowed_list/ { print ENVIRON["PMI_RANK"], $2 }' /proc/self/status)
own=$("${affinity[@]}" | tr -d ' ')
expect 0 "^0 $own$" "$MPIEXEC" "${affinity[@]}"
expect 0 "^0 ${own##*[-,]}$" "$MPIEXEC" -bind-to "user:${own##*[-,]}" "${affinity[@]}"
expect 0 "^0 $own$" "$MPIEXEC" -n $(($(nproc) + 1)) "${affinity[@]}"
expect 0 "^0 ${own##*[-,]}$" taskset -c "${own##*[-,]}" "$MPIEXEC" "${affinity[@]}"
if [ -e /proc/self/numa_maps ]; then
    expect 0 ' prefer[^:]*:[0-9]' "$MPIEXEC" --block a=memory:1M cat /proc/self/numa_maps : true
    expect 0 '^0$' "$MPIEXEC" --block a=memory:1M true : awk '/ prefer/ { n++ } END { print n + 0 }' /proc/self/numa_maps
fi
[ "$(nproc)" -ge 2 ] || skip "telling two blocks apart needs two CPUs"
"$MPIEXEC" --report-bindings --block a=hwt:1 "${affinity[@]}" : --block b=hwt:1 "${affinity[@]}" >got 2>table
diff <(sort got) <(awk 'NR > 1 { print $1, $5 }' table)
[ "$(cut -d ' ' -f 2 got | sort -u | wc -l)" = 2 ] || fail "two blocks share a CPU: $(cat got)"

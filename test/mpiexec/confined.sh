#!/bin/bash
# mpiexec in a bare container, and under limits on CPU and memory.
# test:
if [ $# = 0 ]; then
    . "$SOURCE/test/support/check.sh"
    unshare --map-root-user --mount --net --uts true || skip "no namespaces can be made"
    exec unshare --map-root-user --mount --net --uts bash "$0" inside
fi
. "$SOURCE/test/pmi/probe.sh"

# No network, no name, no terminals, no shared memory files, and no place for temporary files.
hostname nobody-knows-me
mount -t tmpfs -o ro tmpfs /dev/shm
mount -t tmpfs -o ro tmpfs /dev/pts
export TMPDIR=/dev/shm
expect 0 '^rank=255/256 ' "$MPIEXEC" -n 256 ./probe describe memory
[ "$(wc -l <output)" = 256 ] || fail "not a line a rank"

mount -t tmpfs tmpfs /sys/fs/cgroup
expect 0 " universe=$(nproc) cpus=$(nproc) " "$MPIEXEC" ./probe describe
if grep -q '^0::' /proc/self/cgroup; then
    echo '50000 100000' >/sys/fs/cgroup/cpu.max
    expect 0 ' universe=2 cpus=1 ' "$MPIEXEC" -n 2 ./probe describe
    expect 0 '^1 .* unbound ' "$MPIEXEC" --dry-run -n 2 true
    echo 'max 100000' >/sys/fs/cgroup/cpu.max
    expect 0 " cpus=$(nproc) " "$MPIEXEC" ./probe describe
    echo $((300 << 20)) >/sys/fs/cgroup/memory.max
    expect 137 'which the cgroup limits to 300 MiB$' "$MPIEXEC" sh -c "kill -9 \$\$"
fi
if grep -qE '[:,]cpu[:,]' /proc/self/cgroup; then
    mkdir /sys/fs/cgroup/cpu
    echo 100000 | tee /sys/fs/cgroup/cpu/cpu.cfs_{quota,period}_us >/dev/null
    expect 0 ' cpus=1 ' "$MPIEXEC" ./probe describe
fi

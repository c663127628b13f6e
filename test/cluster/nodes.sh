# shellcheck shell=bash
# Two nodes, n1 and n2, made of network namespaces. A script that sources this file is run again on
# n1, inside private namespaces that take all its daemons with them when it ends.
. "$SOURCE/test/support/check.sh"

if [ -z "${INSIDE_NODES-}" ]; then
    [ "$(id -u)" = 0 ] || skip "making nodes needs root"
    unshare --net --mount true || skip "no namespaces can be made"
    INSIDE_NODES=1 exec unshare --net --mount --uts --pid --fork --kill-child --mount-proc bash "$0"
fi

mount -t tmpfs tmpfs /run
printf '127.0.0.1 localhost\n10.9.0.1 n1\n10.9.0.2 n2\n' >hosts
mount --bind hosts /etc/hosts
hostname n1
ip netns attach n1 $$
ip netns add n2
ip link add eth0 type veth peer name eth0 netns n2
for node in 1 2; do
    ip -n n$node address add 10.9.0.$node/24 dev eth0
    ip -n n$node link set lo up
    ip -n n$node link set eth0 up
done
# UCX passes over a device whose carrier the kernel has yet to announce.
for node in n1 n2; do
    until ip -n $node link show eth0 | grep -q 'state UP'; do sleep 0.02; done
done
mkdir tmp
export TMPDIR=$PWD/tmp UCX_NET_DEVICES=eth0

# Stands in for ssh, and like it carries little of the environment.
cat >remote <<'END'
#!/bin/sh
while [ "${1#-}" != "$1" ]; do shift; done
host=$1
shift
exec env -i PATH="$PATH" HOME="$HOME" TMPDIR="$TMPDIR" ip netns exec "$host" unshare --uts sh -c "hostname $host; $*"
END
chmod +x remote
export remote=$PWD/remote

# ran_on_two_nodes APPNUMS UNIVERSE COMMAND...: the command runs ./traffic as two ranks on each
# node, and counters show shm inside each node and UCX between them.
ran_on_two_nodes() {
    SLUICE_STATS=1 expect 0 "^appnums $1, universe $2, hosts n1 n1 n2 n2$" "${@:3}"
    for rank in 0 1 2 3; do
        for channel in shm ucx; do
            grep -q "sluice: rank $rank: $channel eager: [1-9]" output ||
                fail "${*:3}: rank $rank sent nothing through $channel: $(cat output)"
        done
    done
}

# runs_as_asked COMMAND...: through mpiexec, programs get their hosts, variables, directories and
# arguments, and the job's status comes back. The ranks linger, since PRRTE can miss the end of a
# process that exits at once, and then hangs.
runs_as_asked() {
    # shellcheck disable=SC2016 # for the ranks' shell
    local show=(sh -c 'echo "$(hostname) $A $B $PWD $1"; sleep 0.2' - "it's \$x")
    expect 0 '' "$@" -genv A 'a b' -host n1 -wdir /usr -env B 1 "${show[@]}" \
        : -host n2 -wdir / -n 2 -env B 2 "${show[@]}" : -host n1 -wdir / -env B 3 "${show[@]}"
    diff - <(grep '^n[12] ' output | sort) <<'END'
n1 a b 1 /usr it's $x
n1 a b 3 / it's $x
n2 a b 2 / it's $x
n2 a b 2 / it's $x
END
    for options in '-n 4' '-n 4 -map-by node' '-ppn 2 -bind-to socket -map-by socket -l --timeout 60'; do
        # shellcheck disable=SC2086 # several words
        expect 0 '' "$@" -hosts n1,n2 $options sh -c 'hostname; sleep 0.2'
        [ "$(grep -o 'n[12]$' output | sort | paste -s -d ' ')" = 'n1 n1 n2 n2' ] || fail "$options: $(cat output)"
    done
    expect 5 '' "$@" -hosts n2 sh -c 'sleep 0.2; exit 5'
}

# finds_deadlocks SEED COMMAND...: the command starts four ranks on two nodes. They report a deadlock
# with its lines, and leave a correct program alone however it dawdles.
finds_deadlocks() {
    [ -e deadlocked ] || compile hangs/deadlocked.c deadlocked
    [ -e relay ] || compile hangs/relay.c relay
    timeout -k 5 100 "${@:2}" ./relay "$1" >relayed 2>&1 </dev/null &
    local relay=$! line
    expect error '^sluice: deadlock: ' timeout -k 5 100 "${@:2}" ./deadlocked ring
    for line in '^  rank 3 \(pid [0-9]+\) waits in MPI_Recv' '^    at .*/ways.h:[0-9]+, in receive' \
        'cycle: rank 0 -> rank 1 -> rank 2 -> rank 3 -> rank 0' '^sluice: ended the job'; do
        grep -qE "$line" output || fail "${*:2} did not say '$line': $(cat output)"
    done
    wait $relay || fail "${*:2} failed with seed $1: $(cat relayed)"
    ! grep sluice: relayed || fail "${*:2} complained with seed $1"
}

# ends_legally WAYS COMMAND...: the command starts ranks, and none is killed for how another ends.
# WAYS are those of ending.c, as MODEL:WAY.
ends_legally() {
    if [ ! -e ending ]; then
        compile cluster/ending.c libending.so -shared -fPIC
        # shellcheck disable=SC2086 # several flags, or none
        "$MPICC" "$PWD/libending.so" -o ending ${TEST_LDFLAGS-}
    fi
    for how in $1; do
        expect 0 '^result of' "${@:2}" ./ending "${how%:*}" "${how#*:}"
        ! grep -qE 'UCX|ERROR|error' output || fail "${*:2} with $how complained: $(cat output)"
    done
}
export some_ways='world:early_handler again:_exit'
export all_ways="$some_ways world:handler world:destructor world:exec again:early_handler again:destructor wildcard:exec"

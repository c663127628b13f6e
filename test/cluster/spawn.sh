#!/bin/bash
# Jobs on two nodes meet: those on one node through shared memory, and the others through UCX.
# test: timeout=300 slow
. "$SOURCE/test/dynamic/family.sh"
need_program mpiexec.hydra
hydra=(mpiexec.hydra -launcher ssh -launcher-exec "$remote")
export SLUICE_STATS=1

# used CHANNELS: just these, in alphabetical order, carried messages between jobs or nodes.
used() {
    local found
    found=$(grep -oE '(local|ucx) eager' output | cut -d ' ' -f 1 | sort -u | xargs)
    [ "$found" = "$1" ] || fail "the channels were '$found', not '$1': $(cat output)"
}

# A lone manager, whose workers the launcher or the key `host` puts on the other node.
lone_manager() {
    expect 0 'together: n1 n2 n2$' "${hydra[@]}" -hosts n1:1,n2:2 -n 1 ./family 2
    used ucx
    expect 0 'together: n1 n2$' "${hydra[@]}" -hosts n1:2,n2:2 -n 1 ./family 1@n2
    expect 0 'together: n1 n2 n2$' env SLUICE_CHANNELS=ucx "${hydra[@]}" -hosts n1:1,n2:2 -n 1 ./family 2
}
lone_manager
unset UCX_NET_DEVICES
lone_manager

expect 0 'together: n1 n1$' env MEANWHILE='ss -Hltunp >sockets' "${hydra[@]}" -hosts n1:2,n2:2 -n 1 ./family 1
used local
! grep -v hydra sockets || fail "jobs on one node listen" # on more than they inherit from Hydra

# First a near job and then a far one, which meets both. Then workers on both nodes.
expect 0 'together: n1 n1 n2 n1$' "${hydra[@]}" -hosts n1:2,n2:2 -n 1 ./family 1@n1 1@n2 1@n1
used 'local ucx'
expect 0 'together: n1 n1 n2 n2$' "${hydra[@]}" -hosts n1:2,n2:2 -n 1 ./family 3
used 'local ucx'

expect error 'name an interface in UCX_NET_DEVICES' \
    env SLUICE_CHANNELS=ucx "${hydra[@]}" -hosts n1:2,n2:2 -n 2 ./family 1@n2
expect error 'needs a network channel' \
    env SLUICE_CHANNELS=shm "${hydra[@]}" -hosts n1:1,n2:2 -n 1 ./family 1

mkdir dt=0.1
cp family dt=0.1
expect 0 'together: n1 n1$' "${hydra[@]}" -hosts n1:2 -n 1 dt=0.1/family 1

# Jobs that share the host's name, but not its network.
export UCX_NET_DEVICES=eth0
ip netns exec n2 ./family connect 2>/dev/null &
expect 0 'together: n1 n1$' ./family accept
used ucx
wait $!

# The workers call the named interface, though another comes first that leads nowhere.
for node in 1 2; do
    ip -n n$node link set eth0 down
    ip -n n$node link set eth0 name first
    ip -n n$node link set first up
done
ip link add eth0 type veth peer name eth0 netns n2
for node in 1 2; do
    ip -n n$node address del 10.9.0.$node/24 dev first
    ip -n n$node address add 10.$node.7.1/24 dev first
    ip -n n$node address add 10.9.0.$node/24 dev eth0
    ip -n n$node link set eth0 up
done
await_link n1 eth0
await_link n2 eth0
expect 0 'together: n1 n2$' "${hydra[@]}" -hosts n1:1,n2:2 -n 1 ./family 1

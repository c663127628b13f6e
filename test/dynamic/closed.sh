#!/bin/bash
# Jobs on one machine listen on nothing but loopback, unless the user names a device.
# test: timeout=180
. "$SOURCE/test/dynamic/family.sh"
unset UCX_NET_DEVICES UCX_TLS
export MEANWHILE='ss -Hltun >sockets'

# listens_on ADDRESSES COMMAND...
listens_on() {
    rm -f port sockets
    expect 0 together "${@:2}"
    local found
    found=$(awk '{ sub(/:[0-9]*$/, "", $5); print $5 }' sockets | sort -u | xargs)
    [ "$found" = "$1" ] || fail "${*:2} listens on '$found', not '$1': $(cat output)"
}

# two_commands SERVER_CHANNELS CLIENT_CHANNELS
two_commands() {
    SLUICE_CHANNELS=$2 "$MPIEXEC" -n 2 ./family connect &
    SLUICE_CHANNELS=$1 "$MPIEXEC" -n 1 ./family accept
    wait $!
}

listens_on '' "$MPIEXEC" -n 2 ./family 2 1@localhost
listens_on '' ./family 2
listens_on 127.0.0.1 two_commands shm,ucx shm,ucx
listens_on 127.0.0.1 two_commands shm,ucx ucx
listens_on 127.0.0.1 env SLUICE_CHANNELS=ucx "$MPIEXEC" -n 2 ./family 2
listens_on 127.0.0.1 env SLUICE_CHANNELS=ucx UCX_TLS=^sysv UCX_NET_DEVICES= "$MPIEXEC" -n 2 ./family
listens_on 127.0.0.1 env SLUICE_PRETEND_NODES=2 "$MPIEXEC" -n 2 ./family 2
expect 0 ' tcp/lo' "$PREFIX/bin/sluice-info"
! grep tcp/eth0 output || fail "sluice-info has opened eth0"

export UCX_NET_DEVICES=eth0
listens_on 10.9.0.1 env SLUICE_CHANNELS=ucx "$MPIEXEC" -n 2 ./family
listens_on 10.9.0.1 two_commands shm,ucx shm,ucx

# A port follows the list of devices. Two cards are made up, one for RoCE and one for InfiniBand.
ip link add ib0 type veth peer name ib1
for port in 0 1; do
    ip address add 10.8.$port.1/24 dev ib$port
    ip link set ib$port up
done
await_link n1 ib0
await_link n1 ib1
mount -t tmpfs tmpfs /sys/class
cards=/sys/class/infiniband
mkdir -p $cards/roce/ports/1/gid_attrs/ndevs $cards/ib/device/net/ib{0,1}
echo eth0 >$cards/roce/ports/1/gid_attrs/ndevs/3
for port in 0 1; do echo $port >$cards/ib/device/net/ib$port/dev_port; done
while read -r devices address; do
    UCX_NET_DEVICES=$devices listens_on "$address" two_commands shm shm </dev/null
done <<'END'
lo,ib1,eth0 10.8.1.1
absent,roce:1 10.9.0.1
ib:1 10.8.0.1
ib:2 10.8.1.1
ib:3 127.0.0.1
^ib0 127.0.0.1
END

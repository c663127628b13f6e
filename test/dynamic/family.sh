# shellcheck shell=bash
# Builds ./family, on the two nodes of cluster/nodes.sh.
. "$SOURCE/test/cluster/nodes.sh"
compile dynamic/family.c family

# await_link NODE INTERFACE: one that was just set up takes a moment to run.
await_link() {
    until [[ $(ip -n "$1" link show "$2") == *'state UP'* ]]; do sleep 0.1; done
}
await_link n1 eth0
await_link n2 eth0

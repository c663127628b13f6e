# shellcheck shell=bash
# For scripts that need file systems with two clients. A script that sources this file is run again
# in the guest, where each function here mounts /export twice: at /mnt/NAME/a and /mnt/NAME/b.
. "$SOURCE/test/support/check.sh"

if [ -z "${GUEST_IMAGE-}" ]; then
    [ "$(id -u)" = 0 ] || skip "making the guest needs root"
    need_program qemu-system-x86_64
    exec "$SOURCE/test/guest/boot" --share "$PREFIX" \
        env SOURCE="$SOURCE" PREFIX="$PREFIX" MPICC="$MPICC" MPIEXEC="$MPIEXEC" bash "$0"
fi

PATH=$PATH:$GUEST_IMAGE/tree/usr/bin:$GUEST_IMAGE/tree/usr/sbin:$GUEST_IMAGE/tree/sbin
mkdir -p /export /var/lib/nfs
mount -t tmpfs tmpfs /export

# NFS 3 needs these two on each host. With no socket in /var/run, each finds its own on loopback.
start_lock_daemons() {
    mount -t tmpfs tmpfs /run
    mount -t tmpfs tmpfs /var/lib/nfs
    mkdir /var/lib/nfs/sm{,.bak} /run/rpcbind
    rpcbind
    rpc.statd --no-notify
}
export -f start_lock_daemons

# Linux's server, and the clients a and b. Each has a network of its own, and so its own caches.
start_nfs() {
    local client number=0
    ip netns attach server $$
    unshare --mount bash -ec start_lock_daemons
    mount -t nfsd nfsd /proc/fs/nfsd
    mkdir /var/lib/nfs/v4recovery
    touch /var/lib/nfs/{etab,rmtab}
    exportfs -i -o rw,fsid=0,no_root_squash,no_subtree_check,insecure '10.9.0.0/16:/export'
    rpc.mountd
    rpc.nfsd --grace-time 10 4
    echo Y >/proc/fs/nfsd/v4_end_grace
    echo Y >/proc/fs/lockd/nlm_end_grace
    for client in a b; do
        number=$((number + 1))
        ip netns add $client
        ip link add to$client type veth peer name eth0 netns $client
        ip -n server address add 10.9.$number.1/24 dev to$client
        ip -n $client address add 10.9.$number.2/24 dev eth0
        ip link set to$client up
        ip -n $client link set eth0 up
        ip -n $client link set lo up
        on_client $client unshare --mount bash -ec start_lock_daemons
    done
}

# on_client NAME COMMAND...: NFS tells clients apart by their host names.
on_client() {
    # shellcheck disable=SC2016 # for the inner shell
    nsenter --net="/run/netns/$1" unshare --uts bash -c 'hostname "$0" && exec "$@"' "$@"
}

# mount_nfs NAME OPTIONS: these start with vers=.
mount_nfs() {
    local client number=0 path=/
    [[ $2 != vers=3* ]] || path=/export
    for client in a b; do
        number=$((number + 1))
        mkdir -p "/mnt/$1/$client"
        on_client $client mount -i -t nfs "10.9.$number.1:$path" "/mnt/$1/$client" \
            -o "$2,proto=tcp,addr=10.9.$number.1,clientaddr=10.9.$number.2"
    done
}

# mount_fuse NAME: the kernel caches each mount by itself, and its locks reach no other.
mount_fuse() {
    local client
    for client in a b; do
        mkdir -p "/mnt/$1/$client"
        bindfs /export "/mnt/$1/$client"
    done
}

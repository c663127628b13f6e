#!/bin/bash
# Ranks on two real clients of one file system get the right bytes, sizes and names.
# test: slow unsanitized timeout=600
. "$SOURCE/test/guest/mounts.sh"

compile io/clients.c clients
compile io/calls.c calls
compile io/random.c random
cc -D_GNU_SOURCE -shared -fPIC "$SOURCE/test/io/unknown.c" -o unknown.so
start_nfs
mount_nfs 4 vers=4.2
mount_nfs 3 vers=3
mount_nfs nolock vers=3,nolock
mount_fuse fuse

# on FIRST SECOND PROGRAM ARGUMENT...: two ranks work in a new folder, through these mounts of it.
folders=0
on() {
    local folder=$((++folders)) start=$SECONDS program=(env "LD_PRELOAD=${preload-}" "$PWD/$3" "${@:4}")
    mkdir "/export/$folder"
    stat --cached=never "$1" "$2" >/dev/null
    SERVED=/export/$folder/scratch timeout 200 \
        "$MPIEXEC" -n 1 -wdir "$1/$folder" "${program[@]}" : -n 1 -wdir "$2/$folder" "${program[@]}" ||
        return
    echo "$* passed in $((SECONDS - start)) s"
}

for version in 4 3; do
    on /mnt/$version/{a,b} clients nfs
    on /mnt/$version/{a,b} random 20
done
on /mnt/4/{a,b} calls remote
on /mnt/nolock/{a,b} clients no-locks
# One rank is on the server itself.
on /export /mnt/4/b clients
on /mnt/3/a /export clients

on /mnt/fuse/{a,b} clients no-locks

# NFS's caches, behind the name of a file system that nothing is known of.
preload=$PWD/unknown.so
on /mnt/4/{a,b} clients
on /mnt/4/{a,b} random 20
expect error 'several clients needs locks' on /mnt/nolock/{a,b} clients

# One client of 9p, as in a virtual machine that shares a folder with its host.
mkdir /host/9p
timeout 200 "$MPIEXEC" -n 2 -wdir /host/9p "$PWD/random" 10

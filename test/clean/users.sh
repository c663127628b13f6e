#!/bin/bash
# An ordinary user runs a job on a bare machine, and another user can neither read it nor join it.
# test: unsanitized
. "$SOURCE/test/support/check.sh"
if [ $# = 0 ]; then
    [ "$(id -u)" = 0 ] || skip "only root can become two other users"
    need_program mpiexec.hydra
    unshare --mount --net --uts true || skip "no namespaces can be made"
    exec unshare --mount --net --uts bash "$0" inside
fi

# The two users are mere numbers, and get a copy of Sluice in a folder that both can reach.
owner=(setpriv --reuid=61001 --regid=61001 --clear-groups)
stranger=(setpriv --reuid=61002 --regid=61002 --clear-groups)
umask 022
mkdir copy
mount -t tmpfs -o mode=1777 tmpfs copy
cp -r "$PREFIX"/{bin,lib} copy
compile clean/tour.c copy/tour
compile clean/fetch_memory.c copy/fetch_memory
mount --bind copy /mnt
cd /mnt
export LD_LIBRARY_PATH=/mnt/lib PATH=/usr/bin:/usr/sbin:/bin HOME=/nowhere

# No network, an unknown name, no /dev/shm or terminals, a read-only /tmp, and one CPU.
hostname nobody-knows-me
mkdir dev
for device in null urandom; do
    touch dev/$device
    mount --bind /dev/$device dev/$device
done
mount --rbind dev /dev
mount -t tmpfs -o ro tmpfs /tmp
cpus=$(taskset -cp $$)
expect 0 '' "${owner[@]}" ./tour
expect 0 '' taskset -c "${cpus##*[ ,-]}" "${owner[@]}" bin/mpiexec -n 4 ./tour

# start_held LAUNCHER: starts a job whose rank 0 waits in MPI for rank 1, which waits for a file.
start_held() {
    rm -f go rank0
    # shellcheck disable=SC2016 # for the ranks' shells
    "${owner[@]}" "$1" -n 2 sh -c 'if [ "$PMI_RANK" = 0 ]; then echo $$ >rank0; else
        until [ -e go ]; do sleep 0.01; done; fi; exec ./tour' >job.log 2>&1 &
    job=$!
    until [ -s rank0 ] && memory=$("${owner[@]}" find "/proc/$(cat rank0)/fd" -lname '/memfd:sluice*' \
        2>/dev/null | grep .); do
        kill -0 $job || fail "the job has ended: $(cat job.log)"
        sleep 0.01
    done
}

let_job_finish() {
    touch go
    wait $job || fail "the job failed: $(cat job.log)"
}

start_held bin/mpiexec
expect 0 '' "${owner[@]}" head -c 1 "$memory"
for path in "$memory" "${memory%/fd/*}"/{mem,environ} "/proc/$job/mem"; do
    expect 1 'Permission denied' "${stranger[@]}" head -c 1 "$path"
done
expect error 'Permission denied' "${stranger[@]}" ls "/proc/$job/fd/"
# Its one socket with a name is mpiexec's, for ranks whose wrappers have closed their descriptor.
socket=$(awk '$8 != "" && NR > 1 { print substr($8, 2) }' /proc/net/unix)
[ "$(wc -l <<<"$socket")" = 1 ] || fail "the job has more named sockets: $socket"
expect 0 '^hung up on$' "${stranger[@]}" ./fetch_memory "${socket%%@*}" asked
[ "$(cat /proc/net/{tcp,udp} | wc -l)" = 2 ] || fail "the job is on the network"
let_job_finish

# Under another launcher rank 0 hands the memory out on a socket, the only one in this namespace.
ip link set lo up
hostname localhost
start_held mpiexec.hydra
until socket=$(awk '$4 == "00010000" && $8 ~ /^@/ { print substr($8, 2) }' /proc/net/unix | grep .); do
    sleep 0.01
done
"${stranger[@]}" ./fetch_memory "${socket%%@*}" go >fetched
wait $job || fail "the job failed: $(cat job.log)"
expect 0 '^hung up on$' cat fetched

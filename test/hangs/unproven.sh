#!/bin/bash
# Where mpiexec has no proof, a deadlocked job is left alone, and its ranks report for themselves.
# test: timeout=120
. "$SOURCE/test/support/check.sh"
compile hangs/deadlocked.c deadlocked

# stalls LAUNCHER...: in three seconds, mpiexec would have given any verdict.
stalls() {
    : >errors
    SLUICE_STALL_REPORT=3 "$@" -n 2 ./deadlocked ring >>errors 2>&1 &
    local job=$! rank
    for rank in 0 1; do
        until grep -q "^    for a message from rank $rank with tag 7 on MPI_COMM_WORLD" errors; do
            kill -0 $job || fail "$* has ended: $(cat errors)"
            sleep 0.05
        done
    done
    expect 0 '^sluice: rank 1 \(pid [0-9]+\) has waited for 3 s in MPI_Recv$' cat errors
    ! grep 'deadlock:' errors || fail "$* gave a verdict"
    kill $job
    wait $job || true
}

[ ! -e "$PREFIX/lib/sluice/ucx.so" ] || SLUICE_CHANNELS=ucx stalls "$MPIEXEC"

need_program mpiexec.hydra
unshare --map-root-user --net --uts true || skip "no network namespace can be made"
stalls unshare --map-root-user --net --uts \
    sh -c 'ip link set lo up && hostname localhost && exec mpiexec.hydra "$@"' -

#!/bin/bash
# In a job: a bad value stops it, a warning comes once, and the counters show each channel.
# test: layouts=mixed
. "$SOURCE/test/support/check.sh"

compile settings/talk.c talk
expect error 'SLUICE_EAGER_LIMIT is "lots"' env SLUICE_EAGER_LIMIT=lots "$MPIEXEC" -n 3 ./talk
expect error 'needs a network channel' env SLUICE_CHANNELS=shm "$MPIEXEC" -n 3 ./talk
expect error 'UCX cannot start' env UCX_TLS=none "$MPIEXEC" -n 3 ./talk

expect 0 '' env SLUICE_STAT=1 "$MPIEXEC" -n 3 ./talk
[ "$(cat output)" = 'sluice: warning: SLUICE_STAT is unknown; did you mean SLUICE_STATS?' ] ||
    fail "not one warning: $(cat output)"

export SLUICE_STATS=1
expect 0 'rank 0: shm rendezvous: 1 messages, 1000 bytes' "$MPIEXEC" -n 3 ./talk
expect 0 'rank 0: ucx rendezvous: 1 messages, 1000 bytes' "$MPIEXEC" -n 3 ./talk
# MPI_Finalize adds 8 bytes.
grep -qE 'rank 0: ucx eager: [0-9]+ messages, 38 bytes' output || fail "$(cat output)"
grep -q 'rank 0: registrations: 2 made, 0 reused, 0 failed' output || fail "$(cat output)"
expect 0 'rank 0: registrations: 0 made, 0 reused, 2 failed' \
    env SLUICE_REGISTER_LIMIT=0 "$MPIEXEC" -n 3 ./talk
expect 0 'rank 0: ucx rendezvous: 2 messages' env SLUICE_CHANNELS=ucx "$MPIEXEC" -n 3 ./talk
! grep shm output || fail "SLUICE_CHANNELS=ucx used shared memory"
expect 0 'rank 0: ucx rendezvous: 1 messages' env UCX_TLS=posix "$MPIEXEC" -n 3 ./talk

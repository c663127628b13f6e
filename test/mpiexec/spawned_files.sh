#!/bin/bash
# The files of spawned ranks' output are closed when those end, and a later job adds to them.
# test:
. "$SOURCE/test/support/check.sh"

# Spawns jobs one after another. Each prints its number, and its file is closed before the next.
cat >spawner <<'END'
for job in 1 2 3; do
    printf '%s\n' mcmd=spawn nprocs=1 execname=echo "arg1=job$job" endcmd >&"$PMI_FD"
    read -r _ <&"$PMI_FD"
    until file=$(grep -rl "job$job" "$1") && [ -z "$(find "/proc/$PPID/fd" -lname "*/$file")" ]; do
        sleep 0.01
    done
done
END

expect 0 '' "$MPIEXEC" -outfile-pattern own/%g bash spawner own
[ "$(cat own/{1,2,3} | xargs)" = 'job1 job2 job3' ] || fail "own files: $(cat own/*)"
expect 0 '^job3$' "$MPIEXEC" --output-filename copies bash spawner copies

# The spawner is rank 1, so that the spawned ranks 0 have their file to themselves.
expect 0 '' "$MPIEXEC" -outfile-pattern shared/%r echo first : bash spawner shared
[ "$(sort shared/0 | xargs)" = 'first job1 job2 job3' ] || fail "one file: $(cat shared/0)"

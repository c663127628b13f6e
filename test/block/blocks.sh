#!/bin/bash
# Resource blocks as programs see them.
# test: abis=mpich,standard
. "$SOURCE/test/support/check.sh"
compile block/program.c program
export HWLOC_SYNTHETIC='package:2 core:4 pu:1'

expect 0 '' "$MPIEXEC" --block home=core:2 ./program changes

expect 0 '' "$MPIEXEC" --block a=core:3 -n 2 ./program show : ./program show \
    : --block b=core:1 ./program show : --block a ./program show
diff <(sort output) - <<'END'
0: 'a' of 3 cores, with 3 ranks
1: 'a' of 3 cores, with 3 ranks
2: '' of 0 cores, with 0 ranks
3: 'b' of 1 cores, with 1 ranks
4: 'a' of 3 cores, with 3 ranks
END

if [ -e "$PREFIX/lib/sluice/ucx.so" ]; then # through which separate jobs talk
    # Only the first job defines the blocks of SLUICE_BLOCKS.
    SLUICE_BLOCKS=home=core:2 expect 0 '' "$MPIEXEC" -l --block home ./program spawn
    diff <(LC_ALL=C sort output) - <<'END'
[1.0] 0: 'first' of 4 cores, with 2 ranks
[1.1] 1: 'first' of 4 cores, with 2 ranks
[2.0] 0: 'home' of 8 cores, with 2 ranks
[2.1] 1: 'home' of 8 cores, with 2 ranks
END
fi

export SLUICE_BLOCKS='a=core:1;b=core:2'
expect 0 "^2: '' " "$MPIEXEC" -n 3 ./program listed
expect 0 "^1: 'b' of 2 cores" "$MPIEXEC" ./program listed : --block b ./program listed
expect 0 'warning: SLUICE_BLOCKS is ignored' ./program alone
expect error "SLUICE_BLOCKS: block 'b' is already defined" "$MPIEXEC" --block b=core:1 -n 2 ./program show
SLUICE_BLOCKS=a=core:9 expect error 'SLUICE_BLOCKS: .*the machine has core:8' "$MPIEXEC" -n 2 ./program show
SLUICE_BLOCKS=a=cor:1 expect error "SLUICE_BLOCKS: unknown type 'cor'" "$MPIEXEC" -n 2 ./program show

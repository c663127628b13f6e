#!/bin/bash
# A prefix works in another place, whose path has a space, and uses nothing of its old place.
# test: ranks=2 timeout=240
. "$SOURCE/test/dropin/support.sh"
unset LD_LIBRARY_PATH
old=$(realpath "$PREFIX")
PREFIX="$(realpath .)/new place"
MPIEXEC=$PREFIX/bin/mpiexec
cp -a "$old" "$PREFIX"
cp "$SOURCE/examples/heat.c" .

if find "$PREFIX" -name '*.la' -o -lname '/*' | grep .; then fail "these tie it to its place"; fi
if grep -rlF -e "$old/bin" -e "$old/include" -e "$old/lib" "$PREFIX"; then fail "these name the old place"; fi

# runs_here PROGRAM PATTERN
runs_here() {
    expect 0 "libmpi.* => $PREFIX/lib/" ldd "$1"
    expect 0 "$2" "$MPIEXEC" -n 2 "$1"
}

mkdir links
ln -s "$PREFIX/bin/mpicc" links
PATH=links:$PATH mpicc heat.c -o by-link -lm
runs_here ./by-link 'The answer is right'
eval "$("$PREFIX/bin/mpicc" -show heat.c -o by-show -lm)"
runs_here ./by-show 'The answer is right'
eval "cc heat.c -o by-pkg-config -lm \
    $(PKG_CONFIG_PATH=$PREFIX/lib/pkgconfig pkg-config --cflags --libs sluice)"
runs_here ./by-pkg-config 'The answer is right'
if [ -e "$PREFIX/bin/mpicc_abi" ]; then
    "$PREFIX/bin/mpicc_abi" heat.c -o standard -lm
    runs_here ./standard 'The answer is right'
fi
if [ -e "$PREFIX/bin/mpifort" ]; then
    printf '%s\n' 'use mpi_f08' 'call MPI_Init()' 'call MPI_Comm_size(MPI_COMM_WORLD, n)' \
        'print *, n' 'call MPI_Finalize()' end >size.f90
    "$PREFIX/bin/mpifort" size.f90 -o size
    runs_here ./size '^ *2$'
fi
expect 0 "libsluice.* => $PREFIX/" ldd "$PREFIX/bin/sluice-info"
expect 0 'Between nodes' "$PREFIX/bin/sluice-info"

# What was built before the move has the old run path.
"$MPICC" heat.c -o before -lm
drop_in 'The answer is right' ./before

# A lone process finds mpiexec from the library, and the library its module for UCX.
if [ -e "$PREFIX/lib/sluice/ucx.so" ]; then
    cat >spawn.c <<'END'
#include <mpi.h>
#include <stdlib.h>
int main(int argc, char **argv)
{
    MPI_Comm other;
    MPI_Init(&argc, &argv);
    MPI_Comm_get_parent(&other);
    if (other == MPI_COMM_NULL)
        MPI_Comm_spawn(argv[0], MPI_ARGV_NULL, 1, MPI_INFO_NULL, 0, MPI_COMM_SELF, &other,
                       MPI_ERRCODES_IGNORE);
    else if (system("readlink /proc/$(cut -d' ' -f4 /proc/$PPID/stat)/exe >launcher; "
                    "cat /proc/$PPID/maps >maps") != 0)
        return 1;
    MPI_Barrier(other);
    MPI_Comm_disconnect(&other);
    return MPI_Finalize();
}
END
    "$PREFIX/bin/mpicc" spawn.c -o spawn
    expect 0 '' env SLUICE_CHANNELS=ucx ./spawn
    expect 0 "^$MPIEXEC$" cat launcher
    expect 0 "$PREFIX/lib/sluice/ucx.so" cat maps
fi

mv "$PREFIX" with,comma
expect 1 'cannot hold a comma' with,comma/bin/mpicc heat.c

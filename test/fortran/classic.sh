#!/bin/bash
# mpif.h and the module mpi: special addresses, indices, strings, attributes, callbacks, spawning.
# test:
. "$SOURCE/test/fortran/support.sh"

"$MPICC" -c "$SOURCE/test/fortran/from_c.c"
for way in -DUSE_MODULE -UUSE_MODULE; do
    compile_fortran classic $way -w classic.F90 check.f90 from_c.o
    expect 0 '^all is well' "$MPIEXEC" -n 3 ./classic
done

printf '      %s\n' "INCLUDE 'mpif.h'" 'CALL MPI_INIT(I)' 'PRINT *, MPI_WTICK() .LT. 1' \
    'CALL MPI_FINALIZE(I)' END >fixed.f
"$PREFIX/bin/mpif77" -Werror=line-truncation fixed.f -o fixed
expect 0 '^ *T$' ./fixed

printf '%s\n' 'use mpi' 'call MPI_Barrier(MPI_COMM_WORLD)' end >wrong.f90
expect error 'ierror' "$MPIFORT" -c wrong.f90

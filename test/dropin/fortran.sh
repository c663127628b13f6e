#!/bin/bash
# Fortran programs built with MPICH's own mpif.h and modules.
# test: ranks=2
. "$SOURCE/test/dropin/support.sh"
need_program mpifort.mpich

tests=$SOURCE/test/fortran
for way in -DUSE_MODULE -UUSE_MODULE; do
    mpifort.mpich -w -fallow-argument-mismatch $way "$tests"/{classic.F90,check.f90,from_c.c} -o classic
    drop_in '^all is well' ./classic
done

mpifort.mpich "$SOURCE/test/dropin/handles.F90" "$tests/check.f90" -o handles
drop_in '^all is well' ./handles

# As the manual has it for srun.
printf '%s\n' 'use mpi' 'character(MPI_MAX_LIBRARY_VERSION_STRING) :: s' 'call MPI_Init(i)' \
    'call MPI_Get_library_version(s, n, i)' 'print *, s(:n)' 'call MPI_Finalize(i)' end >name.f90
mpifort.mpich name.f90 -o name
expect 0 Sluice "$MPIEXEC" -n 2 env LD_PRELOAD="$(echo "$PREFIX"/lib/sluice/mpich/*)" ./name

printf '%s\n' 'use mpi' 'type(MPI_Comm) :: a = MPI_Comm(1), b = MPI_Comm(2)' \
    'call MPI_Sizeof([1d0], n, i)' 'print *, n, a == a, a == b, a /= b' end >procedures.f90
mpifort.mpich procedures.f90 -o procedures
drop_in '^ *8 T F T$' ./procedures

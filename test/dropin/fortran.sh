#!/bin/bash
# Fortran programs built with MPICH's own mpif.h and module mpi.
# test: ranks=2
. "$SOURCE/test/dropin/support.sh"
need_program mpifort.mpich

tests=$SOURCE/test/fortran
for way in -DUSE_MODULE -UUSE_MODULE; do
    mpifort.mpich -w -fallow-argument-mismatch $way "$tests"/{classic.F90,check.f90,from_c.c} -o classic
    drop_in '^all is well' ./classic
done

printf '%s\n' 'use mpi' 'type(MPI_Comm) :: a = MPI_Comm(1), b = MPI_Comm(2)' \
    'call MPI_Sizeof([1d0], n, i)' 'print *, n, a == a, a == b, a /= b' end >procedures.f90
mpifort.mpich procedures.f90 -o procedures
drop_in '^ *8 T F T$' ./procedures

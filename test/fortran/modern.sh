#!/bin/bash
# The module mpi_f08, as gfortran gets it and as other compilers do.
# test:
. "$SOURCE/test/fortran/support.sh"

compile_fortran modern modern.f90 check.f90
expect 0 '^all is well T' "$MPIEXEC" -n 3 ./modern

compile_fortran modern "$SOURCE/src/generated/fortran/mpi_f08.f90" modern.f90 check.f90
expect 0 '^all is well F' "$MPIEXEC" -n 3 ./modern

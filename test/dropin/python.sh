#!/bin/bash
# conda-forge's mpi4py, parallel h5py, and PETSc with gamg, hypre and MUMPS.
# test: ranks=2,4 layouts=shm,ucx timeout=600 slow
. "$SOURCE/test/dropin/support.sh"
need_program micromamba

environment=$(conda_environment mpich-python mpich=5.0 mpi4py 'h5py=*=mpi_mpich*' \
    'petsc=*=*real*' petsc4py)
drop_in '^all is well' "$environment/bin/python" "$SOURCE/test/dropin/stack.py"

#!/bin/bash
# conda-forge's mpi4py, parallel h5py, and PETSc with gamg, hypre and MUMPS, for Open MPI 5.
# test: ranks=2,4 layouts=shm,ucx timeout=600 slow
. "$SOURCE/test/dropin/support.sh"
need_open_mpi_abi
need_program micromamba

environment=$(conda_environment openmpi-python openmpi=5.0 mpi4py 'h5py=*=mpi_openmpi*' \
    'petsc=*=*real*' petsc4py)
drop_in '^all is well' "$environment/bin/python" "$SOURCE/test/dropin/stack.py"

#!/bin/bash
# The Python examples of docs/first-steps.md give the reports that it promises.
# test: timeout=600 slow
. "$SOURCE/test/support/check.sh"
need_program micromamba

python=$(conda_environment mpich-python mpich=5.0 mpi4py 'h5py=*=mpi_mpich*' \
    'petsc=*=*real*' petsc4py)/bin/python

status=0
"$MPIEXEC" --drop-in --check -n 2 "$python" "$SOURCE/examples/mismatch.py" 2>report || status=$?
cat report
[ $status = 123 ]
grep -q 'differ in type signature' report
grep -q 'examples/mismatch.py:8,' report
grep -q 'examples/mismatch.py:10,' report

"$MPIEXEC" --drop-in --profile -n 4 "$python" "$SOURCE/examples/uneven.py" 2>report
cat report
grep -q 'profile of 4 ranks' report
grep -q 'uneven.py:9' report

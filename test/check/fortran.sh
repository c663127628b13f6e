#!/bin/bash
# Reports give the lines of a Fortran program, and the bindings' own work is not accused.
# test:
. "$SOURCE/test/fortran/support.sh"

"$MPIFORT" -g "$SOURCE/test/check/wrong.f90" -o wrong
expect 123 'MPI_Irecv.*expects 4 MPI_REAL' "$MPIEXEC" --check -n 2 ./wrong
for line in 10 11; do
    grep -q "at .*wrong.f90:$line," output || fail "no line $line: $(cat output)"
done

compile_fortran modern modern.f90 check.f90
expect 0 '^all is well' "$MPIEXEC" --check -n 3 ./modern

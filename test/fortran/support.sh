# shellcheck shell=bash
. "$SOURCE/test/support/check.sh"
MPIFORT=$PREFIX/bin/mpifort
[ -x "$MPIFORT" ] || skip "Sluice was built without a Fortran compiler"

# compile_fortran PROGRAM FILE_OR_FLAG...: the files are in this folder or in test/fortran.
compile_fortran() {
    cp "$SOURCE"/test/fortran/*.[fF]* .
    "$MPIFORT" -O1 -g -o "$@"
}

#!/bin/bash
# Fortran's array sections in GPU memory.
# test: timeout=120
. "$SOURCE/test/fortran/support.sh"
. "$SOURCE/test/gpu/support.sh"

prepare_driver
compile_fortran sections "$SOURCE/test/gpu/sections.f90" "${gpu_libraries[@]}"
"$MPIEXEC" -n 2 ./sections

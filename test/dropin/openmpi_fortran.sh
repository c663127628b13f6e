#!/bin/bash
# Fortran programs built with Open MPI's own mpif.h and modules, of version 4.1 or 5.0.
# test: ranks=2 args=debian timeout=600 slow
# test: ranks=3 args=conda timeout=600 slow
. "$SOURCE/test/dropin/support.sh"
need_program gfortran

if [ "$1" = debian ]; then
    use_debian_open_mpi
    flags=(-I"$debian_lib/openmpi/include" -I "$debian_lib"/fortran/gfortran-mod-*/openmpi
        -L"$PREFIX/lib/sluice/openmpi")
else
    need_open_mpi_abi
    need_program micromamba
    conda=$(conda_open_mpi)
    flags=(-I"$conda/include" -I"$conda/lib" -L"$conda/lib" "-Wl,-rpath,$conda/lib,--allow-shlib-undefined")
fi
flags+=(-l:libmpi_{usempif08,usempi_ignore_tkr,mpifh}.so.40 -lmpi)

tests=$SOURCE/test/fortran
for way in -DUSE_MODULE -UUSE_MODULE; do
    gfortran -w -fallow-argument-mismatch $way "$tests"/{classic.F90,check.f90,from_c.c} -o classic "${flags[@]}"
    drop_in '^all is well' ./classic
done
gfortran "$SOURCE/test/dropin/handles.F90" "$tests/check.f90" -o handles "${flags[@]}"
drop_in '^all is well' ./handles

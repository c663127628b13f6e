#!/bin/bash
# Debian's Boost.MPI, under a program whose mpi.h brings Open MPI's C++ classes along.
# test: timeout=600 slow
. "$SOURCE/test/dropin/support.sh"
use_debian_open_mpi

# Otherwise Boost asserts that a call has succeeded, before it can throw.
c++ -w -DNDEBUG -I"$debian/usr/include" -I"$debian_lib/openmpi/include" \
    "$SOURCE/test/dropin/boost.cpp" -o boost \
    "$debian_lib"/libboost_{mpi,serialization}.so.* -L"$PREFIX/lib/sluice/openmpi" -lmpi_cxx -lmpi
for RANKS in 2 4; do
    drop_in '^all is well' ./boost
    [ ! -e "$PREFIX/lib/sluice/ucx.so" ] || SLUICE_CHANNELS=ucx drop_in '^all is well' ./boost
done

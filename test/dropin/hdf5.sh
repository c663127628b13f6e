#!/bin/bash
# A program built with Debian's MPICH and its parallel HDF5.
# test: ranks=2,4 layouts=shm,ucx
. "$SOURCE/test/dropin/support.sh"
need_program h5pcc.mpich

cp "$SOURCE/test/dropin/hdf5.c.in" hdf5.c
h5pcc.mpich -shlib hdf5.c -o hdf5
drop_in '^0 wrong' ./hdf5

#!/bin/bash
# A program built with MPICH's mpicc_abi, which gives it an RPATH, runs on our libmpi_abi.so.1.
# test: abis=standard ranks=3 timeout=600 slow
. "$SOURCE/test/dropin/support.sh"
need_program micromamba

environment=$(conda_environment mpich mpich=5.0.2)
MPICH_CC=cc "$environment/bin/mpicc_abi" "$SOURCE/examples/heat.c" -o heat -lm \
    -Wl,--allow-shlib-undefined
drop_in 'The answer is right' ./heat

#!/bin/bash
# Each rank runs two programs in turn. In the second, a rank that has yet to start is waited for,
# and not sought at the address that it had in the first.
# test: layouts=ucx
. "$SOURCE/test/support/check.sh"

compile init/local_sessions.c program
mkdir first second
expect 0 '' "$MPIEXEC" -n 3 sh -c \
    'cd first && ../program late_start && cd ../second && ../program late_start'

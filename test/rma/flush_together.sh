#!/bin/bash
# The round trips to several targets overlap.
# test: layouts=ucx
. "$SOURCE/test/support/check.sh"

read -ra ucx_flags < <(pkg-config --cflags ucx; echo)
compile rma/flush_together.c flush_together -rdynamic "${ucx_flags[@]}"
expect 0 '' "$MPIEXEC" -n 3 ./flush_together

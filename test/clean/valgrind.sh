#!/bin/bash
# A correct program is clean under valgrind, with no suppressions.
# test: layouts=shm,ucx timeout=300 slow
. "$SOURCE/test/support/check.sh"
need_program valgrind
compile clean/tour.c tour

expect 0 'ERROR SUMMARY: 0 errors' "$MPIEXEC" -n 2 valgrind --error-exitcode=9 --leak-check=full \
    --errors-for-leak-kinds=definite,indirect ./tour

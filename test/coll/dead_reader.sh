#!/bin/bash
# The rank that made an arena does not wait for ever to free it, if another dies before it is done.
# test: layouts=shm
. "$SOURCE/test/support/check.sh"

compile coll/dead_reader.c dead_reader
# A shell outlives the victim until the root has ended, so that mpiexec does not end the job sooner.
expect 1 '^the root has ended$' timeout 50 "$MPIEXEC" -n 2 \
    sh -c './dead_reader; [ $? = 137 ] || touch ended; until [ -e ended ]; do sleep 0.1; done'

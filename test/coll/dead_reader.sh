#!/bin/bash
# The rank that made an arena does not wait for ever to free it, if another dies before it is done.
# test: layouts=shm
. "$SOURCE/test/support/check.sh"

compile coll/dead_reader.c dead_reader
# A shell outlives the victim, so that mpiexec does not end the job.
expect error '^the root has ended$' timeout 50 "$MPIEXEC" -n 2 \
    sh -c './dead_reader; [ $? = 137 ] && sleep 50'

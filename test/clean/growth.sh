#!/bin/bash
# A program keeps no more memory for having run longer. The table of handles leads to every object,
# so a leak checker would not notice one that is never freed.
# test: layouts=shm,ucx timeout=180 unsanitized
. "$SOURCE/test/support/check.sh"
compile clean/tour.c tour

export GLIBC_TUNABLES=glibc.malloc.tcache_count=0 # or freed blocks would count as allocated
rounds=200 least_block=32
few=$("$MPIEXEC" -n 2 ./tour 10)
many=$("$MPIEXEC" -n 2 ./tour $((10 + rounds)))
echo "$few bytes are kept after 10 rounds, and $many after $rounds more"
[ "$many" -lt $((few + rounds * least_block)) ]

#!/bin/bash
# Resource blocks through the real libpmix 6, and what older ones answer.
# test: timeout=300 slow
if [ $# = 0 ]; then
    . "$SOURCE/test/support/check.sh"
    need_program micromamba
    [ -e "$PREFIX/lib/sluice/pmix.so" ] || skip "Sluice was built without libpmix"
    unshare --map-root-user --net true || skip "no network namespace can be made"
    exec unshare --map-root-user --net bash "$0" "$(conda_environment pmix6 libpmix=6.1.0)/lib"
fi
. "$SOURCE/test/pmi/probe.sh"
ip link set lo up
export TMPDIR=$PWD

# shellcheck disable=SC2046 # several flags
cc -std=c11 -D_GNU_SOURCE -pthread -I"$SOURCE/test" -I"$PREFIX/include" $(pkg-config --cflags pmix) \
    "$SOURCE/test/pmi/pmix_host.c" -o host "$1/libpmix.so.2" -Wl,-rpath,"$1"
new_client=(/usr/bin/env "LD_LIBRARY_PATH=$1" ./probe)

expect 0 'block=home' ./host serve "${new_client[@]}" describe blocks
diff - <(grep '^rank 0:' output) <<'END'
rank 0: directive 1 on a,
rank 0: directive 1 on a,
rank 0: directive 129 on a,
rank 0: id1 is pmix.alloc.blk=a pmix.alloc.nblks=1
rank 0: releases id1
rank 0: directive 1 on b, 0x100:1 0x40:4096 pmix.resblkname
rank 0: directive 3 on b, 0x100:1 0x40:4096 pmix.resblkname
rank 0: directive 2 on b, 0x100:1 0x40:4096 pmix.resblkname
rank 0: directive 4 on b, 0x100:1 0x40:4096 pmix.resblkname
rank 0: directive 4 on b, 0x100:1 0x40:4096 pmix.resblkname
END

expect 0 '' ./host serve "${new_client[@]}" queries allocations
diff - <(grep '^rank 0:' output) <<'END'
rank 0: id1 is pmix.alloc.blk=a pmix.alloc.nblks=1
rank 0: spawns lasting in id1, notice yes
rank 0: spawns lasting in id1, notice yes
rank 0: job other ends
rank 0: job lasting ends
rank 0: releases id1
rank 0: id2 is pmix.alloc.blk=a pmix.alloc.nblks=1
rank 0: spawns brief in id2, notice yes
rank 0: spawns brief in id2, notice yes
rank 0: job brief ends
rank 0: releases id2
END

# The server is asked for the list of nodes, and not about each.
NODES=500 expect 0 '^rank=0/1001 node=0/501 local=1 ' ./host serve "${new_client[@]}" describe
[ "$(grep -c '^query' output)" -le 1 ] || fail "too many requests: $(head output)"

expect 0 '' ./host silent "${new_client[@]}" unanswered
expect 0 'launcher=host$' ./host serve /bin/sh -c '"$@"; exit' - "${new_client[@]}" launcher
expect 0 'status -47: .*not supported' ./host absent "${new_client[@]}" define
expect 0 'status -24: .*did not answer in 1 s' env DEADLINE=1 ./host silent "${new_client[@]}" define
expect 0 '' ./host silent "${new_client[@]}" interrupted
expect 0 'status -25: ' sh -c './host die "$@" | cat' - "${new_client[@]}" define
# An older server, and an older library.
expect 0 '' ./host serve /usr/bin/env PMIX_VERSION=5.0.8 "${new_client[@]}" unsupported
if ! pkg-config --atleast-version 6 pmix; then
    expect 0 '' ./host serve ./probe unsupported
fi

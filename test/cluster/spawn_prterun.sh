#!/bin/bash
# Under PRRTE, a lone manager spawns workers on another node, and they get its settings.
# test: timeout=300 slow
. "$SOURCE/test/support/check.sh"
need_program micromamba
[ -e "$PREFIX/lib/sluice/pmix.so" ] || skip "Sluice was built without libpmix"
PATH=$PATH:$(conda_environment prrte openmpi=5.0.11)/bin
. "$SOURCE/test/dynamic/family.sh"
prterun=(prterun --allow-run-as-root --prtemca plm_ssh_agent "$remote" -n 1)

SLUICE_STATS=1 expect 0 'together: n1 n2 n2$' "${prterun[@]}" --host n1:1,n2:2 ./family 2
grep -q 'rank 1: ucx eager' output || fail "the workers did not get SLUICE_STATS: $(cat output)"
unset UCX_NET_DEVICES
expect 0 'together: n1 n1 n2$' "${prterun[@]}" --host n1:2,n2:2 ./family 1@n1 1@n2

#!/bin/bash
# The device's library exports just what its headers declare, and needs neither MPI nor UCX.
# test:
. "$SOURCE/test/support/check.sh"

library=$PREFIX/lib/libsluice.so
nm -D --defined-only --format=just-symbols "$library" | grep -v '^__odr' | sort >exported
grep -qx MPIR_Process exported || fail "MPIR_Process is missing"
grep -qx MPID_Memory_register exported || fail "MPID_Memory_register is missing"

{
    echo '#include <mpid.h>'
    echo 'const void *all[] = {'
    sed 's/.*/\&&,/' exported
    echo '};'
} >all.c
cc -fsyntax-only -I"$PREFIX/include/sluice" all.c || fail "an exported name is not declared"

nm -D --undefined-only "$library" >needed
! grep -E ' (P?MPI[DRX]?|ucp)_' needed || fail "the device needs these from elsewhere"

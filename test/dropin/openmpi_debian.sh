#!/bin/bash
# Debian's programs for Open MPI, in C, C++, Python, and Fortran with mpif.h and mpi_f08.
# test: ranks=2,4 layouts=shm,ucx timeout=600 slow
. "$SOURCE/test/dropin/support.sh"
use_debian_open_mpi

# NetPIPE uses the first rank and the last, and leaves any others waiting for ever.
RANKS=2 drop_in '' "$debian/usr/bin/NPopenmpi" -i -u 1024 -n 5
[ "$(grep -c 'Integrity check passed' output)" = 16 ] || fail "NetPIPE: $(cat output)"

drop_in 'Solution is' "$debian/usr/lib/mumps/dsimpletest" <"$debian/usr/lib/mumps/input_simpletest_real"
solution=$(awk '/Solution is/ { for (i = 3; i <= NF; i++) printf "%.6f ", $i }' output)
[ "$solution" = "$(printf '%d.000000 ' 1 2 3 4 5)" ] || fail "MUMPS found $solution"

drop_in "process $((RANKS - 1)) of $RANKS " /usr/bin/python3 -m mpi4py.bench helloworld

printf '%s\n' 'Symbols x, y;' 'Local F = (x + y)^20;' .sort 'id x = 1;' 'id y = 2;' 'Print;' .end >sum.frm
drop_in "^ +$((3 ** 20));" "$debian/usr/bin/parform" sum.frm

# The numbers are those that it gives under Open MPI. Its noise depends on how many ranks draw it.
expected=([2]='0.26388 +1.08375' [4]='0.25947 +1.16510')
drop_in "sampled sigma, maximum= +0.26532 +${expected[RANKS]}" "$debian/usr/bin/mpgrafic" --np=32 \
    <"$debian/usr/share/doc/mpgrafic/examples/Input.stdin"

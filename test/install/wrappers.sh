#!/bin/bash
# The wrappers and the pkg-config files build the example, which runs with no LD_LIBRARY_PATH.
# test: abis=mpich args=sluice,mpicxx
# test: abis=standard args=sluice-abi,mpicxx_abi
. "$SOURCE/test/support/check.sh"
unset LD_LIBRARY_PATH
example=$SOURCE/examples/heat.c

"$MPICC" -O1 -Wall -Wextra -Werror -c "$example" -o "two words.o"
"$MPICC" "two words.o" -o heat -lm
for ranks in 1 2 5; do
    expect 0 'The answer is right' "$MPIEXEC" -n $ranks ./heat
done
expect 0 'The answer is right' ./heat

read -ra flags < <(PKG_CONFIG_PATH=$PREFIX/lib/pkgconfig pkg-config --cflags --libs "$1")
cc -O1 "$example" -o heat "${flags[@]}" -lm
expect 0 'The answer is right' "$PREFIX/bin/mpirun" -np 3 ./heat

echo '#include <mpi.h>
int main(void) { return MPI_Init(0, 0) + MPI_Finalize(); }' | tee strict.c >strict.cpp
for standard in c99 c11; do
    "$MPICC" -std=$standard -Wall -Wextra -pedantic -Werror -fsyntax-only strict.c
done
"$PREFIX/bin/$2" -Wall -Wextra -pedantic -Werror strict.cpp -o strict
"$MPIEXEC" -n 2 ./strict

expect 0 ' -I.* "a b.c" -L.* -lmpi' "$MPICC" -show 'a b.c'
expect 0 '^other-cc .* -c x.c$' env SLUICE_CC=other-cc "$MPICC" -show -c x.c
expect 0 '' "$MPICC" -v

#!/bin/bash
# The ways that the channel takes with a card, here with TCP underneath, so that sanitizers see them.
# test: layouts=ucx timeout=400
. "$SOURCE/test/ucx/card.sh"

compile_with_card ucx/told.c told
for transport in rc_verbs dc_mlx5 srd; do
    TEST_TRANSPORT=$transport quietly "$MPIEXEC" -n 3 ./told $transport
done

with_card() {
    TEST_LDFLAGS="$PWD/card.o -rdynamic" python3 "$SOURCE/test/run" --prefix "$PREFIX" \
        --abis mpich --layouts ucx --ranks 3 "$@"
}
with_card pt2pt/{cancel,errors,modes,packed_once,stress}.c rma/random.c
# A machine with a card, whose link to this peer is TCP.
TEST_CARD_UNUSED=1 with_card ucx/sender_away.c pt2pt/{modes,small_sends}.c

/* Puts and gets on a neighbour's memory that is not mapped, while that neighbour is in MPI. Two
 * copies through shared memory are then faster than the kernel's one.
 *
 * The origin offers each piece in a slot of its own bounce buffer, and names it in a packet. The
 * target's server takes the offer, copies the piece, and marks it as done. If the server does not
 * come soon, the origin withdraws the offer and has the kernel copy. Taking and withdrawing are
 * both a compare-and-swap of the slot's state, so only one of them succeeds. */
#ifndef SLUICE_MPIR_BOUNCE_H
#define SLUICE_MPIR_BOUNCE_H

#include "mpi/rma/packet.h"

enum { MPIR_BOUNCE_SLOTS = 2, MPIR_BOUNCE_BYTES = 32 * KIB };

/* A rank's own, in the window's segment. */
typedef struct MPIR_Bounce_buffer {
    struct MPIR_Bounce_slot {
        _Alignas(MPIR_LOCK_SPACING) _Atomic uint64_t state;
        _Alignas(MPIR_LOCK_SPACING) char bytes[MPIR_BOUNCE_BYTES];
    } slots[MPIR_BOUNCE_SLOTS];
    /* How many withdrawn offers the rank's server has found. A hint, which orders nothing. */
    _Alignas(MPIR_LOCK_SPACING) _Atomic uint64_t missed;
} MPIR_Bounce_buffer;

/* Moves contiguous bytes to or from that offset in the rank's window. Returns how many of the first
 * it has moved, which may be none. Those are complete at the target. */
size_t MPIR_Bounce(MPIR_Win *win, int rank, size_t offset, const MPID_Data *local, bool is_put);
void MPIR_Bounce_serve(MPIR_Win *win, int origin, const MPIR_Packet *packet);

#endif

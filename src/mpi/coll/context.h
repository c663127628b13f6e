/* The contexts in which collectives send their messages.
 *
 * Each collective has a context of its own, so its receives can take any tag, and the tag is free
 * to carry the sender's stamp. The context is the communicator's plus CONTEXT_FACTOR times
 *
 *     | serial: 56 | index of the communicator's id in its run: 2 | form: 2 | use: 2 |
 *
 * The factor is odd, so one communicator's contexts never repeat. Two communicators get an equal
 * one only by chance, which is as unlikely as two jobs getting the same id.
 *
 * A run is the MPID_CONTEXT_RUN consecutive ids that a communicator gets. The context of every
 * collective has the index MPIR_CONTEXT_LOCAL in its run, where the program has no messages. */
#ifndef SLUICE_COLL_CONTEXT_H
#define SLUICE_COLL_CONTEXT_H

#include "mpi/comm/comm.h"

typedef enum Context_use {
    USE_OWN,   /* between ranks that the communicator addresses */
    USE_LOCAL, /* inside one group of an intercommunicator */
    USE_ARENA  /* for agreeing on an arena */
} Context_use;

enum { CONTEXT_SERIAL_SHIFT = 6 };
/* No collective has this form. Its contexts are for the notes of --check. */
enum { CONTEXT_FORM_OF_NOTES = 3 };

/* 2^62 over the golden ratio, whose small multiples lie far apart; and its inverse modulo 2^62. */
#define CONTEXT_FACTOR UINT64_C(0x278dde6e5fd29f05)
#define CONTEXT_INVERSE UINT64_C(0x8eed51b518255cd)

static inline uint64_t context_of_run(uint64_t context)
{
    return context - context % MPID_CONTEXT_RUN;
}

/* For USE_OWN. Each form has its own serials: mpi4py's Iagree is a nonblocking collective that
 * ranks may start before or after a barrier. */
static inline uint64_t context_of_collective(const MPIR_Comm *comm, int form, uint64_t serial)
{
    const uint64_t own = comm->device.context;
    const uint64_t number =
        serial << CONTEXT_SERIAL_SHIFT | own % MPID_CONTEXT_RUN << 4 | (uint64_t)form << 2;
    return context_of_run(own) + MPIR_CONTEXT_LOCAL + number * CONTEXT_FACTOR * MPID_CONTEXT_RUN;
}

static inline uint64_t context_for(uint64_t context, Context_use use)
{
    return context + use * CONTEXT_FACTOR * MPID_CONTEXT_RUN;
}

static inline uint64_t context_number(uint64_t context, const MPIR_Comm *comm)
{
    const uint64_t distance = context_of_run(context) - context_of_run(comm->device.context);
    return distance * CONTEXT_INVERSE / MPID_CONTEXT_RUN;
}

/* The serial and form that a collective of this communicator would have, if that context were its.
 */
static inline uint64_t context_serial(uint64_t context, const MPIR_Comm *comm)
{
    return context_number(context, comm) >> CONTEXT_SERIAL_SHIFT;
}

static inline int context_form(uint64_t context, const MPIR_Comm *comm)
{
    return (int)(context_number(context, comm) >> 2 & 3);
}

#endif

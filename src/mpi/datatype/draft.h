/* A derived datatype under construction: what all the constructors have in common.
 *
 * A draft remembers its first error and then ignores what is added, so a constructor adds its
 * blocks without checks, and gets the error when it finishes. */
#ifndef SLUICE_MPIR_DRAFT_H
#define SLUICE_MPIR_DRAFT_H

#include "mpi/datatype/datatype.h"

/* From the lowest `low` to the highest `high` seen so far. */
typedef struct MPIR_Bounds {
    MPI_Aint low, high;
    bool has_low, has_high;
} MPIR_Bounds;

typedef struct MPIR_Draft {
    int error;
    MPIR_Datatype *type;
    MPID_Block *blocks;
    size_t block_count;
    MPIR_Bounds data;    /* of the bytes themselves */
    MPIR_Bounds padded;  /* of the elements that have bytes */
    MPIR_Bounds markers; /* which overrule those */
    bool is_structure;   /* its extent is rounded up, as a compiler would */
} MPIR_Draft;

/* Starts a draft that takes at most `capacity` blocks. It must be finished, or nested. */
MPIR_Draft MPIR_Draft_begin(MPI_Count capacity);

/* a * b. If that overflows, the draft fails. */
MPI_Aint MPIR_Draft_multiply(MPIR_Draft *draft, MPI_Count a, MPI_Count b);

/* Adds a block of `count` elements in a row, from `offset` on. */
void MPIR_Draft_add(MPIR_Draft *draft, MPI_Aint offset, MPI_Count count, MPIR_Datatype *element);
/* Finishes `inner`, and adds it as a block of `count` elements that are `stride` bytes apart. */
void MPIR_Draft_nest(MPIR_Draft *draft, MPI_Aint offset, MPI_Count count, MPI_Aint stride,
                     MPIR_Draft *inner);

/* Sets the bounds, once all the blocks are in. */
void MPIR_Draft_resize(MPIR_Draft *draft, MPI_Aint lb, MPI_Aint extent);

/* Gives the caller a reference to the datatype. */
int MPIR_Draft_finish(MPIR_Draft *draft, MPIR_Datatype **type);

#endif

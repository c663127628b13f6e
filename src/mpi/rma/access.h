/* Accesses to a window's memory. */
#ifndef SLUICE_MPIR_ACCESS_H
#define SLUICE_MPIR_ACCESS_H

#include "mpi/rma/accumulate.h"
#include "mpi/rma/win.h"

/* An access's target, as the program names it. */
typedef struct MPIR_Address {
    MPIR_Win *win;
    int rank;
    MPI_Aint disp;
    MPI_Count count;
    const MPIR_Datatype *type;
} MPIR_Address;

/* A buffer of the program's, with the datatype that keeps its layout alive. */
typedef struct MPIR_Operand {
    MPID_Data data;
    MPIR_Datatype *type;
} MPIR_Operand;

/* One checked access to a target. */
typedef struct MPIR_Access {
    MPIR_Win *win;
    int rank;
    MPID_Data data;        /* at the target; its `base` is an offset from the window's base */
    MPI_Aint low, high;    /* the bounds of its bytes, as such offsets */
    MPIR_Request *request; /* or NULL */
} MPIR_Access;

static inline MPIR_Operand MPIR_Operand_of(const void *buffer, MPI_Count count, MPIR_Datatype *type)
{
    return (MPIR_Operand){MPIR_Data(buffer, count, type), type};
}

/* The fast paths load and store for themselves. They take a buffer of the program's only if this
 * gives its address, which for host memory costs nothing. */
static inline void *MPIR_Fast_address(const void *buffer, size_t bytes)
{
    const MPID_Data data = MPID_Data_classify(buffer, bytes, NULL);
    return MPID_Data_address(&data);
}

/* Where `count` contiguous elements of the target lie in this process. NULL sends the caller to the
 * general path, which handles other targets and datatypes, and reports the errors. */
static inline void *MPIR_Access_fast_path(const MPIR_Win *win, int rank, MPI_Aint disp,
                                          MPI_Count count, const MPIR_Datatype *type)
{
    if (UNLIKELY(rank == MPI_PROC_NULL))
        return NULL;
    const MPIR_Target *target = &win->targets[rank];
    MPI_Aint offset, bytes;
    const bool is_fast = target->is_addressable && MPIR_Win_permits(win, target) &&
                         count <= type->contiguous_up_to && type->true_lb == 0 && disp >= 0 &&
                         !__builtin_mul_overflow(disp, target->disp_unit, &offset) &&
                         !__builtin_mul_overflow(count, type->size, &bytes) &&
                         bytes <= target->size - offset;
    return LIKELY(is_fast) ? (void *)(target->base + (uintptr_t)offset) : NULL;
}

/* These check an access and start it. `request` and `result` may be NULL. */
int MPIR_Access_put(const MPIR_Operand *origin, const MPIR_Address *to, MPIR_Request *request);
int MPIR_Access_get(const MPIR_Operand *origin, const MPIR_Address *from, MPIR_Request *request);
int MPIR_Access_accumulate(const MPIR_Operand *origin, const MPIR_Operand *result,
                           const MPIR_Address *to, const MPIR_Op *op, MPIR_Request *request);

/* The operands are as for MPIR_Compare_and_swap_here. */
int MPIR_Access_compare_and_swap(const char *operands, const MPIR_Operand *result,
                                 const MPIR_Address *to);

/* ---- neighbour.c ----
 * These need contiguous data of at most MPIR_ACCUMULATE_BATCH bytes, and an open `remote`. */

/* Takes the target's accumulate lock. Returns false, without it, if messages must serve. */
bool MPIR_Neighbour_lock(const MPIR_Access *access);
/* These do what their namesakes in accumulate.h do, and release that lock. */
int MPIR_Neighbour_accumulate(const MPIR_Access *access, MPIR_Arithmetic arithmetic,
                              const MPID_Data *operand, const MPID_Data *result);
int MPIR_Neighbour_compare_and_swap(const MPIR_Access *access, const char *operands,
                                    char *previous);

#endif

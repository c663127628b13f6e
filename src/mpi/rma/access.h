/* Accesses to a window's memory. */
#ifndef SLUICE_MPIR_ACCESS_H
#define SLUICE_MPIR_ACCESS_H

#include "mpi/op/op.h"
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
    MPID_Data place;       /* counted from the window's base */
    MPI_Aint low, high;    /* the bounds of its bytes, counted likewise */
    MPIR_Request *request; /* or NULL */
} MPIR_Access;

static inline MPIR_Operand MPIR_Operand_of(const void *buffer, MPI_Count count, MPIR_Datatype *type)
{
    return (MPIR_Operand){MPIR_Data(buffer, count, type), type};
}

/* Checks the epoch and the range. An access with nothing to do gets a place of no bytes. */
int MPIR_Access_locate(const MPIR_Address *to, MPIR_Request *request, MPIR_Access *access);

/* The short way, for the usual access: where `count` contiguous elements lie in this process. With
 * NULL, the target is not mapped or something is unusual, and the long way sorts that out. */
static inline void *MPIR_Access_shortcut(const MPIR_Win *win, int rank, MPI_Aint disp,
                                         MPI_Count count, const MPIR_Datatype *type)
{
    if (UNLIKELY(rank == MPI_PROC_NULL))
        return NULL;
    const MPIR_Target *target = &win->targets[rank];
    MPI_Aint offset, bytes;
    const bool is_usual = target->is_mapped && MPIR_Win_permits(win, target) &&
                          count <= type->contiguous_up_to && type->true_lb == 0 && disp >= 0 &&
                          !__builtin_mul_overflow(disp, target->disp_unit, &offset) &&
                          !__builtin_mul_overflow(count, type->size, &bytes) &&
                          bytes <= target->size - offset;
    return LIKELY(is_usual) ? (void *)(target->base + (uintptr_t)offset) : NULL;
}

/* After an access that changes the target has been sent by messages. Returns `error`. */
int MPIR_Access_note_sent(const MPIR_Access *access, int error);

/* These check an access and start it. `request` and `result` may be NULL. */
int MPIR_Access_put(const MPIR_Operand *origin, const MPIR_Address *to, MPIR_Request *request);
int MPIR_Access_get(const MPIR_Operand *origin, const MPIR_Address *from, MPIR_Request *request);
int MPIR_Access_accumulate(const MPIR_Operand *origin, const MPIR_Operand *result,
                           const MPIR_Address *to, const MPIR_Op *op, MPIR_Request *request);

#endif

/* The calls on single values, which programs make counters and locks of. A mapped word takes a
 * short way, on which its size is a constant; all else takes the way of any accumulate. */
#include "generated/rma.h"
#include "mpi/datatype/check.h"
#include "mpi/rma/packet.h"

static int check_value(const char *name, const void *buffer, const MPIR_Datatype *type)
{
    return buffer ? MPI_SUCCESS : MPIR_Failure(MPIR_Bad_buffer(name, buffer, 1, type));
}

static OUT_OF_LINE int fetch_and_op(const void *origin_addr, void *result_addr, MPIR_Datatype *type,
                                    int rank, MPI_Aint disp, const MPIR_Op *op, MPIR_Win *win)
{
    if (type->format == MPIR_FORMAT_NONE)
        return MPIR_Bad_object(MPI_ERR_TYPE, "datatype", -1, type, "is not predefined");
    if (rank == MPI_PROC_NULL)
        return MPIR_Win_accessed(win, MPI_SUCCESS);
    TRY(check_value("result_addr", result_addr, type));
    if (op->operation != MPIR_OP_NO_OP)
        TRY(check_value("origin_addr", origin_addr, type));
    const MPIR_Operand origin = MPIR_Operand_of(origin_addr, 1, type);
    const MPIR_Operand result = MPIR_Operand_of(result_addr, 1, type);
    return MPIR_Access_accumulate(&origin, &result, &(MPIR_Address){win, rank, disp, 1, type}, op,
                                  NULL);
}

static bool is_usual_operation(const MPIR_Op *op, const MPIR_Datatype *type, const void *operand)
{
    if (op->operation == MPIR_OP_NO_OP)
        return type->family != MPIR_FAMILY_NONE;
    if (op->operation == MPIR_OP_REPLACE)
        return type->family != MPIR_FAMILY_NONE && operand;
    return MPIR_Op_is_defined(op, type) && operand;
}

int MPIR_Fetch_and_op(const void *origin_addr, void *result_addr, MPIR_Datatype *datatype,
                      int target_rank, MPI_Aint target_disp, MPIR_Op *op, MPIR_Win *win)
{
    void *place = MPIR_Access_shortcut(win, target_rank, target_disp, 1, datatype);
    const bool is_usual = place && result_addr && is_usual_operation(op, datatype, origin_addr);
    if (LIKELY(is_usual && datatype->size == 8))
        MPIR_Fetch_and_op_here(win->targets[target_rank].guard, op, datatype, place, 8, origin_addr,
                               result_addr);
    else if (is_usual && datatype->size == 4)
        MPIR_Fetch_and_op_here(win->targets[target_rank].guard, op, datatype, place, 4, origin_addr,
                               result_addr);
    else
        return fetch_and_op(origin_addr, result_addr, datatype, target_rank, target_disp, op, win);
    return MPIR_Win_accessed(win, MPI_SUCCESS);
}

static OUT_OF_LINE int compare_and_swap(const void *replacement, const void *expected,
                                        void *result_addr, MPIR_Datatype *type, int rank,
                                        MPI_Aint disp, MPIR_Win *win)
{
    if (rank == MPI_PROC_NULL)
        return MPI_SUCCESS;
    TRY(check_value("origin_addr", replacement, type));
    TRY(check_value("compare_addr", expected, type));
    TRY(check_value("result_addr", result_addr, type));
    MPIR_Access access;
    TRY(MPIR_Access_locate(&(MPIR_Address){win, rank, disp, 1, type}, NULL, &access));

    const MPIR_Target *target = &win->targets[rank];
    if (!target->is_mapped) {
        const MPIR_Operand result = MPIR_Operand_of(result_addr, 1, type);
        return MPIR_Access_note_sent(
            &access, MPIR_Send_compare_and_swap(&access, replacement, expected, &result));
    }
    void *place = (void *)(target->base + (uintptr_t)access.place.base);
    MPIR_Compare_and_swap_here(target->guard, place, access.place.bytes, replacement, expected,
                               result_addr);
    return MPI_SUCCESS;
}

int MPIR_Compare_and_swap(const void *origin_addr, const void *compare_addr, void *result_addr,
                          MPIR_Datatype *datatype, int target_rank, MPI_Aint target_disp,
                          MPIR_Win *win)
{
    if (!(datatype->family & (MPIR_FAMILY_INTEGER | MPIR_FAMILY_LOGICAL | MPIR_FAMILY_BYTE)))
        return MPIR_Bad_object(MPI_ERR_TYPE, "datatype", -1, datatype,
                               "is not a predefined integer, logical or byte");
    void *place = MPIR_Access_shortcut(win, target_rank, target_disp, 1, datatype);
    const bool is_usual = place && origin_addr && compare_addr && result_addr;
    if (LIKELY(is_usual && datatype->size == 8))
        MPIR_Compare_and_swap_here(win->targets[target_rank].guard, place, 8, origin_addr,
                                   compare_addr, result_addr);
    else if (is_usual && datatype->size == 4)
        MPIR_Compare_and_swap_here(win->targets[target_rank].guard, place, 4, origin_addr,
                                   compare_addr, result_addr);
    else
        TRY(compare_and_swap(origin_addr, compare_addr, result_addr, datatype, target_rank,
                             target_disp, win));
    return MPIR_Win_accessed(win, MPI_SUCCESS);
}

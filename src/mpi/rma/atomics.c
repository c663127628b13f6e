/* The calls on single values, which programs make counters and locks of. A mapped word of 4 or 8
 * bytes has a fast path, on which its size is a constant. */
#include "generated/rma.h"
#include "mpi/datatype/check.h"
#include "mpi/rma/access.h"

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

static bool is_fast_operation(const MPIR_Op *op, const MPIR_Datatype *type, const void *operand)
{
    if (op->operation == MPIR_OP_NO_OP)
        return type->family != MPIR_FAMILY_NONE;
    if (op->operation == MPIR_OP_REPLACE)
        return type->family != MPIR_FAMILY_NONE && operand;
    return MPIR_Op_is_defined(op, type) && operand;
}

static inline void fetch_and_op_word(MPIR_Win *win, int rank, void *word, size_t size,
                                     const MPIR_Op *op, const MPIR_Datatype *type,
                                     const void *operand, void *result)
{
    MPIR_Accumulate_lock *lock = win->targets[rank].accumulate_lock;
    char previous[sizeof(uint64_t)];
    MPIR_Accumulate_lock_take(lock);
    memcpy(previous, word, size);
    if (op->operation == MPIR_OP_REPLACE)
        memmove(word, operand, size);
    else if (op->operation != MPIR_OP_NO_OP)
        MPIR_Op_kernel(op, type)(operand, word, word, 1);
    win->has_worked |= memcmp(previous, word, size) != 0;
    MPIR_Accumulate_lock_release(lock);
    memcpy(result, previous, size);
}

int MPIR_Fetch_and_op(const void *origin_addr, void *result_addr, MPIR_Datatype *datatype,
                      int target_rank, MPI_Aint target_disp, MPIR_Op *op, MPIR_Win *win)
{
    const size_t size = (size_t)datatype->size;
    void *word = MPIR_Access_fast_path(win, target_rank, target_disp, 1, datatype);
    const void *operand = MPIR_Fast_address(origin_addr, size);
    void *result = MPIR_Fast_address(result_addr, size);
    const bool is_fast = word && result && is_fast_operation(op, datatype, operand);
    if (LIKELY(is_fast && size == 8))
        fetch_and_op_word(win, target_rank, word, 8, op, datatype, operand, result);
    else if (is_fast && size == 4)
        fetch_and_op_word(win, target_rank, word, 4, op, datatype, operand, result);
    else
        return fetch_and_op(origin_addr, result_addr, datatype, target_rank, target_disp, op, win);
    return MPIR_Win_accessed(win, MPI_SUCCESS);
}

static OUT_OF_LINE int compare_and_swap(const void *replacement, const void *expected,
                                        void *result_addr, MPIR_Datatype *type, int rank,
                                        MPI_Aint disp, MPIR_Win *win)
{
    if (rank == MPI_PROC_NULL)
        return MPIR_Win_accessed(win, MPI_SUCCESS);
    TRY(check_value("origin_addr", replacement, type));
    TRY(check_value("compare_addr", expected, type));
    TRY(check_value("result_addr", result_addr, type));
    const MPID_Data values[] = {MPIR_Data(replacement, 1, type), MPIR_Data(expected, 1, type)};
    char operands[2 * MPIR_LARGEST_VALUE];
    for (size_t i = 0; i < COUNT_OF(values); i++)
        TRY(MPID_Pack(&values[i], 0, operands + i * values[i].bytes, values[i].bytes));
    const MPIR_Operand result = MPIR_Operand_of(result_addr, 1, type);
    return MPIR_Access_compare_and_swap(operands, &result,
                                        &(MPIR_Address){win, rank, disp, 1, type});
}

static inline void compare_and_swap_word(MPIR_Win *win, int rank, void *word, size_t size,
                                         const void *replacement, const void *expected,
                                         void *result)
{
    MPIR_Accumulate_lock *lock = win->targets[rank].accumulate_lock;
    char previous[sizeof(uint64_t)];
    MPIR_Accumulate_lock_take(lock);
    memcpy(previous, word, size);
    if (memcmp(previous, expected, size) == 0) {
        memmove(word, replacement, size);
        win->has_worked |= memcmp(previous, word, size) != 0;
    }
    MPIR_Accumulate_lock_release(lock);
    memcpy(result, previous, size);
}

int MPIR_Compare_and_swap(const void *origin_addr, const void *compare_addr, void *result_addr,
                          MPIR_Datatype *datatype, int target_rank, MPI_Aint target_disp,
                          MPIR_Win *win)
{
    if (!(datatype->family & (MPIR_FAMILY_INTEGER | MPIR_FAMILY_LOGICAL | MPIR_FAMILY_BYTE)))
        return MPIR_Bad_object(MPI_ERR_TYPE, "datatype", -1, datatype,
                               "is not a predefined integer, logical or byte");
    const size_t size = (size_t)datatype->size;
    void *word = MPIR_Access_fast_path(win, target_rank, target_disp, 1, datatype);
    const void *replacement = MPIR_Fast_address(origin_addr, size);
    const void *expected = MPIR_Fast_address(compare_addr, size);
    void *result = MPIR_Fast_address(result_addr, size);
    const bool is_fast = word && replacement && expected && result;
    if (LIKELY(is_fast && size == 8))
        compare_and_swap_word(win, target_rank, word, 8, replacement, expected, result);
    else if (is_fast && size == 4)
        compare_and_swap_word(win, target_rank, word, 4, replacement, expected, result);
    else
        return compare_and_swap(origin_addr, compare_addr, result_addr, datatype, target_rank,
                                target_disp, win);
    return MPIR_Win_accessed(win, MPI_SUCCESS);
}

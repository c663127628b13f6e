/* The calls that move data, each with its form that gives a request. */
#include "generated/rma.h"
#include "mpi/datatype/check.h"
#include "mpi/request/request.h"
#include "mpi/rma/access.h"
#include "mpi/rma/transfer.h"

/* The fast path holds the accumulate lock throughout, so it takes at most so many values. */
enum { FEW_VALUES = 1024 };

/* What the bindings check of an origin, unless MPI_NO_OP ignores it. */
static int check_origin(const void *buffer, MPI_Count count, MPIR_Datatype *type, const MPIR_Op *op,
                        MPIR_Operand *origin)
{
    *origin = (MPIR_Operand){0};
    if (op->operation == MPIR_OP_NO_OP)
        return MPI_SUCCESS;
    if (count < 0)
        return MPIR_Bad_value(MPI_ERR_COUNT, "origin_count", -1, count, "must not be negative");
    if (!type)
        return MPIR_Error(MPI_ERR_TYPE, "origin_datatype is MPI_DATATYPE_NULL");
    if (!type->committed)
        return MPIR_Bad_object(MPI_ERR_TYPE, "origin_datatype", -1, type, "has not been committed");
    if (!MPIR_Is_buffer(buffer, count, type))
        return MPIR_Bad_buffer("origin_addr", buffer, count, type);
    *origin = MPIR_Operand_of(buffer, count, type);
    return MPI_SUCCESS;
}

/* The datatypes of a call that gives a request; unused ones are NULL. The bindings do not hold
 * them, as they take such a call never to wait. But an access may, and another thread may then free
 * them. */
typedef struct Datatypes {
    MPIR_Datatype *each[3];
} Datatypes;

static int open_request(MPIR_Win *win, const Datatypes *types, MPIR_Request **request)
{
    *request = MPIR_Access_request_new(win);
    if (!*request)
        return MPIR_No_memory("a request");
    for (size_t i = 0; i < COUNT_OF(types->each); i++)
        MPIR_Retain(types->each[i]);
    return MPI_SUCCESS;
}

/* Hands the request to the program, unless the access could not be started. */
static int close_request(MPIR_Win *win, const Datatypes *types, MPIR_Request *request, int error)
{
    MPIR_Order_accesses(MPIR_AT_ORIGIN);
    MPIR_Access_request_drop(request, MPI_SUCCESS);
    if (error) {
        (void)MPID_Wait(&request->device);
        MPIR_Request_destroy(request);
    }
    for (size_t i = 0; i < COUNT_OF(types->each); i++)
        MPIR_Release(types->each[i]);
    MPIR_Win_poll(win);
    return error;
}

int MPIR_Put(const void *origin_addr, MPI_Count origin_count, MPIR_Datatype *origin_datatype,
             int target_rank, MPI_Aint target_disp, MPI_Count target_count,
             MPIR_Datatype *target_datatype, MPIR_Win *win)
{
    void *mapped =
        MPIR_Access_fast_path(win, target_rank, target_disp, target_count, target_datatype);
    const size_t bytes = (size_t)target_count * (size_t)target_datatype->size;
    const bool is_fast =
        mapped && origin_datatype == target_datatype && origin_count == target_count;
    const void *from = is_fast ? MPIR_Fast_address(origin_addr, bytes) : NULL;
    if (from) {
        memmove(mapped, from, bytes);
        win->has_worked = true;
        return MPIR_Win_accessed(win, MPI_SUCCESS);
    }
    const MPIR_Address target = {win, target_rank, target_disp, target_count, target_datatype};
    const MPIR_Operand origin = MPIR_Operand_of(origin_addr, origin_count, origin_datatype);
    return MPIR_Access_put(&origin, &target, NULL);
}

int MPIR_Rput(const void *origin_addr, MPI_Count origin_count, MPIR_Datatype *origin_datatype,
              int target_rank, MPI_Aint target_disp, MPI_Count target_count,
              MPIR_Datatype *target_datatype, MPIR_Win *win, MPIR_Request **request)
{
    const MPIR_Address target = {win, target_rank, target_disp, target_count, target_datatype};
    const MPIR_Operand origin = MPIR_Operand_of(origin_addr, origin_count, origin_datatype);
    const Datatypes types = {{origin.type, target_datatype}};
    TRY(open_request(win, &types, request));
    const int error = MPIR_Access_put(&origin, &target, *request);
    return close_request(win, &types, *request, error);
}

int MPIR_Get(void *origin_addr, MPI_Count origin_count, MPIR_Datatype *origin_datatype,
             int target_rank, MPI_Aint target_disp, MPI_Count target_count,
             MPIR_Datatype *target_datatype, MPIR_Win *win)
{
    const void *mapped =
        MPIR_Access_fast_path(win, target_rank, target_disp, target_count, target_datatype);
    const size_t bytes = (size_t)target_count * (size_t)target_datatype->size;
    const bool is_fast =
        mapped && origin_datatype == target_datatype && origin_count == target_count;
    void *to = is_fast ? MPIR_Fast_address(origin_addr, bytes) : NULL;
    if (to) {
        memmove(to, mapped, bytes);
        win->has_worked |= bytes > MPIR_LARGEST_VALUE;
        return MPIR_Win_accessed(win, MPI_SUCCESS);
    }
    const MPIR_Address target = {win, target_rank, target_disp, target_count, target_datatype};
    const MPIR_Operand origin = MPIR_Operand_of(origin_addr, origin_count, origin_datatype);
    return MPIR_Access_get(&origin, &target, NULL);
}

int MPIR_Rget(void *origin_addr, MPI_Count origin_count, MPIR_Datatype *origin_datatype,
              int target_rank, MPI_Aint target_disp, MPI_Count target_count,
              MPIR_Datatype *target_datatype, MPIR_Win *win, MPIR_Request **request)
{
    const MPIR_Address target = {win, target_rank, target_disp, target_count, target_datatype};
    const MPIR_Operand origin = MPIR_Operand_of(origin_addr, origin_count, origin_datatype);
    const Datatypes types = {{origin.type, target_datatype}};
    TRY(open_request(win, &types, request));
    const int error = MPIR_Access_get(&origin, &target, *request);
    return close_request(win, &types, *request, error);
}

int MPIR_Accumulate(const void *origin_addr, MPI_Count origin_count, MPIR_Datatype *origin_datatype,
                    int target_rank, MPI_Aint target_disp, MPI_Count target_count,
                    MPIR_Datatype *target_datatype, MPIR_Op *op, MPIR_Win *win)
{
    void *mapped =
        MPIR_Access_fast_path(win, target_rank, target_disp, target_count, target_datatype);
    const size_t bytes = (size_t)target_count * (size_t)target_datatype->size;
    const bool is_fast = mapped && origin_datatype == target_datatype &&
                         origin_count == target_count && target_count <= FEW_VALUES &&
                         MPIR_Op_is_defined(op, target_datatype);
    const void *operands = is_fast ? MPIR_Fast_address(origin_addr, bytes) : NULL;
    if (operands) {
        MPIR_Accumulate_lock *lock = win->targets[target_rank].accumulate_lock;
        MPIR_Accumulate_lock_take(lock);
        MPIR_Op_kernel(op, target_datatype)(operands, mapped, mapped, (size_t)target_count);
        MPIR_Accumulate_lock_release(lock);
        win->has_worked = true;
        return MPIR_Win_accessed(win, MPI_SUCCESS);
    }
    const MPIR_Address target = {win, target_rank, target_disp, target_count, target_datatype};
    const MPIR_Operand origin = MPIR_Operand_of(origin_addr, origin_count, origin_datatype);
    return MPIR_Access_accumulate(&origin, NULL, &target, op, NULL);
}

int MPIR_Raccumulate(const void *origin_addr, MPI_Count origin_count,
                     MPIR_Datatype *origin_datatype, int target_rank, MPI_Aint target_disp,
                     MPI_Count target_count, MPIR_Datatype *target_datatype, MPIR_Op *op,
                     MPIR_Win *win, MPIR_Request **request)
{
    const MPIR_Address target = {win, target_rank, target_disp, target_count, target_datatype};
    const MPIR_Operand origin = MPIR_Operand_of(origin_addr, origin_count, origin_datatype);
    const Datatypes types = {{origin.type, target_datatype}};
    TRY(open_request(win, &types, request));
    const int error = MPIR_Access_accumulate(&origin, NULL, &target, op, *request);
    return close_request(win, &types, *request, error);
}

int MPIR_Get_accumulate(const void *origin_addr, MPI_Count origin_count,
                        MPIR_Datatype *origin_datatype, void *result_addr, MPI_Count result_count,
                        MPIR_Datatype *result_datatype, int target_rank, MPI_Aint target_disp,
                        MPI_Count target_count, MPIR_Datatype *target_datatype, MPIR_Op *op,
                        MPIR_Win *win)
{
    const MPIR_Address target = {win, target_rank, target_disp, target_count, target_datatype};
    const MPIR_Operand result = MPIR_Operand_of(result_addr, result_count, result_datatype);
    MPIR_Operand origin;
    TRY(check_origin(origin_addr, origin_count, origin_datatype, op, &origin));
    return MPIR_Access_accumulate(&origin, &result, &target, op, NULL);
}

int MPIR_Rget_accumulate(const void *origin_addr, MPI_Count origin_count,
                         MPIR_Datatype *origin_datatype, void *result_addr, MPI_Count result_count,
                         MPIR_Datatype *result_datatype, int target_rank, MPI_Aint target_disp,
                         MPI_Count target_count, MPIR_Datatype *target_datatype, MPIR_Op *op,
                         MPIR_Win *win, MPIR_Request **request)
{
    const MPIR_Address target = {win, target_rank, target_disp, target_count, target_datatype};
    const MPIR_Operand result = MPIR_Operand_of(result_addr, result_count, result_datatype);
    MPIR_Operand origin;
    TRY(check_origin(origin_addr, origin_count, origin_datatype, op, &origin));
    const Datatypes types = {{origin.type, target_datatype, result_datatype}};
    TRY(open_request(win, &types, request));
    const int error = MPIR_Access_accumulate(&origin, &result, &target, op, *request);
    return close_request(win, &types, *request, error);
}

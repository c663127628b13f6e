/* Accumulates on a neighbour's memory that is not mapped, without the neighbour's help: the origin
 * takes the accumulate lock, gets the values, and puts them back changed. On a node the device's
 * get and put are copies by the kernel, so their flushes never wait. */
#include "mpi/rma/access.h"

static size_t offset_of(const MPIR_Access *access)
{
    return (size_t)access->data.base;
}

static int load(const MPIR_Access *access, char *values)
{
    MPID_Remote *remote = access->win->targets[access->rank].remote;
    TRY(MPID_Get(remote, offset_of(access), values, access->data.bytes));
    return MPID_Flush(remote);
}

static int store(const MPIR_Access *access, const char *values)
{
    MPID_Remote *remote = access->win->targets[access->rank].remote;
    TRY(MPID_Put(remote, offset_of(access), values, access->data.bytes));
    access->win->has_worked = true;
    return MPID_Flush(remote);
}

bool MPIR_Neighbour_lock(const MPIR_Access *access)
{
    MPIR_Target *target = &access->win->targets[access->rank];
    MPIR_Accumulate_lock_take(target->accumulate_lock);
    if (target->accumulate_lock->is_replaced) {
        MPIR_Accumulate_lock_release(target->accumulate_lock);
        return false;
    }
    target->remote_uses++;
    return true;
}

static int unlock(const MPIR_Access *access, int error)
{
    MPIR_Accumulate_lock_release(access->win->targets[access->rank].accumulate_lock);
    return error;
}

static int accumulate(const MPIR_Access *access, MPIR_Arithmetic arithmetic,
                      const MPID_Data *operand, const MPID_Data *result)
{
    _Alignas(CACHE_LINE) char operands[MPIR_ACCUMULATE_BATCH], values[MPIR_ACCUMULATE_BATCH];
    const size_t bytes = access->data.bytes;
    const bool changes = arithmetic.operation != MPIR_OP_NO_OP;
    if (changes)
        TRY(MPID_Pack(operand, 0, operands, bytes));
    if (result || arithmetic.operation != MPIR_OP_REPLACE)
        TRY(load(access, values));
    if (result)
        TRY(MPID_Unpack(result, 0, values, bytes));
    if (!changes)
        return MPI_SUCCESS;
    MPIR_Combine(arithmetic, operands, values, bytes);
    return store(access, values);
}

int MPIR_Neighbour_accumulate(const MPIR_Access *access, MPIR_Arithmetic arithmetic,
                              const MPID_Data *operand, const MPID_Data *result)
{
    return unlock(access, accumulate(access, arithmetic, operand, result));
}

int MPIR_Neighbour_compare_and_swap(const MPIR_Access *access, const char *operands, char *previous)
{
    const size_t bytes = access->data.bytes;
    int error = load(access, previous);
    if (!error && memcmp(previous, operands + bytes, bytes) == 0)
        error = store(access, operands);
    return unlock(access, error);
}

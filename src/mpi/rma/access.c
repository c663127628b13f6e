/* Put, get and the accumulates: checks an access, and chooses its way to the target. */
#include "mpi/rma/access.h"

#include "mpi/rma/bounce.h"

/* From this length on a contiguous span is worth a system call of its own, or a transfer by the
 * network. */
enum { LONG_SPAN = 4 * KIB };

static MPIR_Target *target_of(const MPIR_Access *access)
{
    return &access->win->targets[access->rank];
}

/* Once the target has served every message, none of them will change its bytes any more. */
static void forget_served_range(MPIR_Target *target)
{
    if (!target->needs_flush && target->pending.count == 0)
        target->unserved_low = target->unserved_high = 0;
}

/* ---- Checks ---- */

/* Finds the access's offset, and the lowest and highest that it touches. False if they overflow. */
static inline bool measure(const MPIR_Address *to, MPI_Aint disp_unit, MPI_Aint *offset,
                           MPI_Aint *low, MPI_Aint *high)
{
    const MPIR_Datatype *type = to->type;
    MPI_Aint reach, bytes;
    return !__builtin_mul_overflow(to->disp, disp_unit, offset) &&
           !__builtin_mul_overflow(to->count, type->size, &bytes) &&
           !__builtin_mul_overflow(to->count - 1, type->extent, &reach) &&
           !__builtin_add_overflow(*offset, type->true_lb, low) &&
           !__builtin_add_overflow(*low, type->true_extent, high) &&
           !__builtin_add_overflow(reach < 0 ? *low : *high, reach, reach < 0 ? low : high);
}

static MPIR_COLD int outside_window(const MPIR_Address *to)
{
    const MPIR_Target *target = &to->win->targets[to->rank];
    if (to->win->flavor == MPI_WIN_FLAVOR_DYNAMIC)
        return MPIR_Error(MPI_ERR_RMA_RANGE,
                          "%lld of %s at target_disp %#lx are not in memory that rank %d attached",
                          (long long)to->count, MPIR_Datatype_describe(to->type),
                          (unsigned long)to->disp, to->rank);
    if (to->disp < 0)
        return MPIR_Bad_value(MPI_ERR_DISP, "target_disp", -1, to->disp, "must not be negative");
    return MPIR_Error(MPI_ERR_RMA_RANGE,
                      "%lld of %s at target_disp %ld, in units of %ld, reach outside the %ld bytes "
                      "of rank %d's window",
                      (long long)to->count, MPIR_Datatype_describe(to->type), (long)to->disp,
                      (long)target->disp_unit, (long)target->size, to->rank);
}

/* Like MPIR_Data, but for an offset, which is no address and so must not be classified. */
static MPID_Data data_at_offset(MPI_Aint offset, MPI_Count count, const MPIR_Datatype *type)
{
    const size_t bytes = (size_t)count * (size_t)type->size;
    if (count <= type->contiguous_up_to)
        return (MPID_Data){(void *)(offset + type->true_lb), bytes, NULL};
    return (MPID_Data){(void *)offset, bytes, type->layout};
}

/* Checks the epoch and the range. An access with nothing to do gets data of no bytes. */
static int locate(const MPIR_Address *to, MPIR_Request *request, MPIR_Access *access)
{
    MPIR_Win *win = to->win;
    *access = (MPIR_Access){.win = win, .rank = to->rank, .request = request};
    if (UNLIKELY(to->rank == MPI_PROC_NULL))
        return MPI_SUCCESS;
    MPIR_Target *target = target_of(access);
    forget_served_range(target);
    if (UNLIKELY(!MPIR_Win_permits(win, target)))
        return MPIR_Error(MPI_ERR_RMA_SYNC,
                          "no epoch gives access to rank %d: fence, start or lock first", to->rank);
    if (UNLIKELY(to->count == 0 || to->type->size == 0))
        return MPI_SUCCESS;

    MPI_Aint offset;
    if (UNLIKELY(!measure(to, target->disp_unit, &offset, &access->low, &access->high)))
        return MPIR_Failure(outside_window(to));
    access->data = data_at_offset(offset, to->count, to->type);
    const bool is_inside = win->flavor != MPI_WIN_FLAVOR_DYNAMIC
                               ? access->low >= 0 && access->high <= target->size
                               : to->rank != win->rank || MPIR_Win_is_attached(win, &access->data);
    return LIKELY(is_inside) ? MPI_SUCCESS : MPIR_Failure(outside_window(to));
}

/* As with a message, the data may be shorter than the buffer that takes it. */
static int check_fit(const char *from, size_t bytes, const char *to, size_t room)
{
    if (LIKELY(bytes <= room))
        return MPI_SUCCESS;
    return MPIR_Error(MPI_ERR_TRUNCATE, "the %s has %zu bytes, but the %s takes only %zu", from,
                      bytes, to, room);
}

static int check_operation(const MPIR_Op *op, const MPIR_Datatype *type, bool fetches)
{
    if (UNLIKELY(op->operation == MPIR_OP_USER))
        return MPIR_Bad_object(MPI_ERR_OP, "op", -1, op, "is not a predefined operation");
    if (UNLIKELY(op->operation == MPIR_OP_NO_OP && !fetches))
        return MPIR_Error(MPI_ERR_OP, "MPI_NO_OP is only for the calls that fetch a result");
    if (UNLIKELY(!type->basic))
        return MPIR_Bad_object(MPI_ERR_TYPE, "target_datatype", -1, type,
                               "is made of more than one predefined datatype");
    const bool takes_any = op->operation == MPIR_OP_REPLACE || op->operation == MPIR_OP_NO_OP;
    return takes_any ? MPI_SUCCESS : MPIR_Op_check(op, type->basic);
}

static int check_same_values(const MPIR_Datatype *origin, const MPIR_Datatype *target)
{
    if (origin->basic && origin->basic->format == target->basic->format)
        return MPI_SUCCESS;
    return MPIR_Error(MPI_ERR_TYPE, "the target is made of %s, but the origin of %s",
                      target->basic->name, origin->basic ? origin->basic->name : "several types");
}

/* ---- The ways to a target ---- */

static MPID_Data mapped_data(const MPIR_Access *access)
{
    const MPID_Data *data = &access->data;
    return MPID_Data_classify((void *)(target_of(access)->base + (uintptr_t)data->base),
                              data->bytes, data->layout);
}

static struct iovec span_at(const MPID_Data *data, size_t offset)
{
    struct iovec span;
    size_t bytes;
    MPID_Spans(data, offset, &span, 1, &bytes);
    return span;
}

/* Short spans are faster in packets, if the target serves them at once. Under a lock it may not
 * call MPI for a long time, so there an access of one span avoids packets, however short it is.
 * Dynamic windows do that only on a crowded node: their targets must keep serving in any case.
 *
 * An access with a request uses put and get only on this node, where they end at once, because a
 * request cannot wait for a flush. */
static bool suits_remote(const MPIR_Access *access, const MPID_Data *local)
{
    const MPIR_Target *target = target_of(access);
    if (access->request && !target->locks)
        return false;
    const size_t first = size_min(span_at(local, 0).iov_len, span_at(&access->data, 0).iov_len);
    const bool avoids_packets =
        target->permit >= MPIR_PERMIT_UNCHECKED &&
        (access->win->flavor != MPI_WIN_FLAVOR_DYNAMIC || MPIR_Process.crowded);
    return first >= LONG_SPAN || (first == access->data.bytes && avoids_packets);
}

/* The device's put and get would overtake messages that the target has yet to serve. The standard
 * allows that, but programs such as ARMCI-MPI expect a get to see their accumulates once those are
 * complete at the origin. So an access follows the messages that may change its bytes. */
static bool must_follow_messages(const MPIR_Access *access)
{
    const MPIR_Target *target = target_of(access);
    return access->low < target->unserved_high && target->unserved_low < access->high;
}

/* After an access that changes the target has been sent by messages. Returns `error`. */
static int note_sent(const MPIR_Access *access, int error)
{
    MPIR_Target *target = target_of(access);
    if (target->unserved_low == target->unserved_high || access->low < target->unserved_low)
        target->unserved_low = access->low;
    if (access->high > target->unserved_high)
        target->unserved_high = access->high;
    return error;
}

/* Taking MPID_Lock may let in another thread, which then opens the target first. */
static OUT_OF_LINE void open_remote(MPIR_Win *win, int rank)
{
    MPID_Lock();
    MPIR_Target *target = &win->targets[rank];
    const void *key = target->key;
    target->key = NULL;
    /* Whatever the reason for a failure, messages serve instead. */
    if (key)
        (void)MPID_Remote_open(key, &win->comm->device, rank, &target->remote);
    MPID_Unlock();
}

static bool may_go_remote(const MPIR_Access *access)
{
    const MPIR_Target *target = target_of(access);
    if (access->win->flavor == MPI_WIN_FLAVOR_DYNAMIC &&
        !MPIR_Win_is_published(access->win, access->rank, (uintptr_t)access->low,
                               (uintptr_t)access->high))
        return false;
    if (UNLIKELY(target->key))
        open_remote(access->win, access->rank);
    return target->remote && !must_follow_messages(access);
}

static bool goes_remote(const MPIR_Access *access, const MPID_Data *local)
{
    const MPIR_Target *target = target_of(access);
    return (target->remote || target->key) && suits_remote(access, local) && may_go_remote(access);
}

/* An accumulate by messages is faster than two system calls while the target has a CPU. On a
 * crowded node it seldom has one, and a flush then waits for a round of context switches. So there
 * an origin with a lock does the first accumulate after each flush itself. Any further ones go by
 * messages, which share the one wait. If this returns true, it has taken the accumulate lock. */
static bool locks_neighbour(const MPIR_Access *access)
{
    const MPIR_Target *target = target_of(access);
    return MPIR_Process.crowded && target->locks && target->permit >= MPIR_PERMIT_UNCHECKED &&
           target->remote_uses == target->remote_uses_flushed && !target->needs_flush &&
           !access->data.layout && access->data.bytes <= MPIR_ACCUMULATE_BATCH &&
           may_go_remote(access) && MPIR_Neighbour_lock(access);
}

static int move_span(const MPIR_Access *access, size_t offset, char *here, size_t length,
                     bool is_put)
{
    const MPID_Data local = MPID_Data_classify(here, length, NULL);
    const size_t done = MPIR_Bounce(access->win, access->rank, offset, &local, is_put);
    MPID_Remote *remote = target_of(access)->remote;
    return is_put ? MPID_Put(remote, offset + done, here + done, length - done)
                  : MPID_Get(remote, offset + done, here + done, length - done);
}

static int move_remote(const MPIR_Access *access, const MPID_Data *local, bool is_put)
{
    MPIR_Target *target = target_of(access);
    target->remote_uses++;
    for (size_t moved = 0; moved < access->data.bytes;) {
        const struct iovec here = span_at(local, moved), there = span_at(&access->data, moved);
        const size_t length = size_min(here.iov_len, there.iov_len);
        TRY(move_span(access, (size_t)there.iov_base, here.iov_base, length, is_put));
        moved += length;
    }
    return access->request ? MPID_Flush(target->remote) : MPI_SUCCESS;
}

/* ---- The accesses ---- */

static int put(const MPIR_Operand *origin, const MPIR_Address *to, MPIR_Request *request)
{
    MPIR_Access access;
    TRY(locate(to, request, &access));
    if (to->rank == MPI_PROC_NULL || origin->data.bytes == 0)
        return MPI_SUCCESS;
    TRY(check_fit("origin", origin->data.bytes, "target", access.data.bytes));
    access.data.bytes = origin->data.bytes;
    to->win->has_worked = true;
    if (target_of(&access)->is_mapped) {
        const MPID_Data mapped = mapped_data(&access);
        return MPID_Copy(&mapped, &origin->data, mapped.bytes);
    }
    if (goes_remote(&access, &origin->data))
        return move_remote(&access, &origin->data, true);
    return note_sent(&access, MPIR_Send_put(&access, origin));
}

static int get(const MPIR_Operand *origin, const MPIR_Address *from, MPIR_Request *request)
{
    MPIR_Access access;
    TRY(locate(from, request, &access));
    if (access.data.bytes == 0)
        return MPI_SUCCESS;
    TRY(check_fit("target", access.data.bytes, "origin", origin->data.bytes));
    from->win->has_worked |= access.data.bytes > MPIR_LARGEST_VALUE;
    if (target_of(&access)->is_mapped) {
        const MPID_Data mapped = mapped_data(&access);
        return MPID_Copy(&origin->data, &mapped, mapped.bytes);
    }
    return goes_remote(&access, &origin->data) ? move_remote(&access, &origin->data, false)
                                               : MPIR_Send_get(&access, origin);
}

static int start_accumulate(const MPIR_Access *access, MPIR_Arithmetic arithmetic,
                            const MPID_Data *operand, const MPIR_Operand *result)
{
    const MPID_Data *previous = result ? &result->data : NULL;
    /* A program may spin on an accumulate that fetches. */
    access->win->has_worked |= !result;
    if (target_of(access)->is_mapped) {
        const MPID_Data mapped = mapped_data(access);
        return MPIR_Accumulate_here(target_of(access)->accumulate_lock, arithmetic, &mapped,
                                    operand, previous);
    }
    if (locks_neighbour(access))
        return MPIR_Neighbour_accumulate(access, arithmetic, operand, previous);
    return note_sent(access, MPIR_Send_accumulate(access, arithmetic, operand, result));
}

/* The result gets all of the target's values, also those from `start` on, which a shorter origin
 * leaves alone. A mapped target is read whole and at once; the accumulate then fetches the first
 * values again. */
static MPIR_COLD int fetch_rest(const MPIR_Access *access, size_t start, const MPIR_Datatype *basic,
                                const MPIR_Operand *result)
{
    const MPIR_Arithmetic no_op = MPIR_Arithmetic_of(MPIR_FIND(OP, MPI_NO_OP), basic);
    return target_of(access)->is_mapped
               ? start_accumulate(access, no_op, NULL, result)
               : note_sent(access, MPIR_Send_fetch_from(access, start, no_op, result));
}

static int accumulate(const MPIR_Operand *origin, const MPIR_Operand *result,
                      const MPIR_Address *to, const MPIR_Op *op, MPIR_Request *request)
{
    MPIR_Access access;
    TRY(locate(to, request, &access));
    if (to->rank == MPI_PROC_NULL)
        return MPI_SUCCESS;
    const bool has_origin = op->operation != MPIR_OP_NO_OP;
    const size_t bytes = has_origin ? origin->data.bytes : access.data.bytes;
    TRY(check_fit("origin", bytes, "target", access.data.bytes));
    if ((result ? access.data.bytes : bytes) == 0)
        return MPI_SUCCESS;
    TRY(check_operation(op, to->type, result != NULL));
    if (has_origin && bytes > 0)
        TRY(check_same_values(origin->type, to->type));
    if (result) {
        TRY(check_fit("target", access.data.bytes, "result", result->data.bytes));
        if (UNLIKELY(bytes < access.data.bytes))
            TRY(fetch_rest(&access, bytes, to->type->basic, result));
    }
    access.data.bytes = bytes;
    const MPIR_Arithmetic arithmetic = MPIR_Arithmetic_of(op, to->type->basic);
    return bytes > 0 ? start_accumulate(&access, arithmetic, &origin->data, result) : MPI_SUCCESS;
}

static int compare_and_swap(const char *operands, const MPIR_Operand *result,
                            const MPIR_Address *to)
{
    MPIR_Access access;
    TRY(locate(to, NULL, &access));
    char previous[MPIR_LARGEST_VALUE];
    if (target_of(&access)->is_mapped) {
        const MPID_Data mapped = mapped_data(&access);
        TRY(MPIR_Compare_and_swap_here(target_of(&access)->accumulate_lock, &mapped, operands,
                                       previous));
    } else if (locks_neighbour(&access)) {
        TRY(MPIR_Neighbour_compare_and_swap(&access, operands, previous));
    } else {
        return note_sent(&access, MPIR_Send_compare_and_swap(&access, operands, result));
    }
    return MPID_Unpack(&result->data, 0, previous, access.data.bytes);
}

OUT_OF_LINE int MPIR_Access_put(const MPIR_Operand *origin, const MPIR_Address *to,
                                MPIR_Request *request)
{
    return MPIR_Win_accessed(to->win, put(origin, to, request));
}

OUT_OF_LINE int MPIR_Access_get(const MPIR_Operand *origin, const MPIR_Address *from,
                                MPIR_Request *request)
{
    return MPIR_Win_accessed(from->win, get(origin, from, request));
}

OUT_OF_LINE int MPIR_Access_accumulate(const MPIR_Operand *origin, const MPIR_Operand *result,
                                       const MPIR_Address *to, const MPIR_Op *op,
                                       MPIR_Request *request)
{
    return MPIR_Win_accessed(to->win, accumulate(origin, result, to, op, request));
}

OUT_OF_LINE int MPIR_Access_compare_and_swap(const char *operands, const MPIR_Operand *result,
                                             const MPIR_Address *to)
{
    return MPIR_Win_accessed(to->win, compare_and_swap(operands, result, to));
}

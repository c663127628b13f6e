/* Put, get and the accumulates: checks an access, and chooses its way to the target. */
#include "mpi/rma/access.h"

#include "mpi/rma/packet.h"

/* From this length on a piece is worth a system call of its own, or a transfer by the network. */
enum { LONG_SPAN = 4 * KIB };

static MPIR_Target *target_of(const MPIR_Access *access)
{
    return &access->win->targets[access->rank];
}

/* Once the target has served every message, none of them will change its bytes any more. */
static void forget_served_changes(MPIR_Target *target)
{
    if (!target->is_unconfirmed && target->pending.count == 0)
        target->changing_low = target->changing_high = 0;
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

int MPIR_Access_locate(const MPIR_Address *to, MPIR_Request *request, MPIR_Access *access)
{
    MPIR_Win *win = to->win;
    *access = (MPIR_Access){.win = win, .rank = to->rank, .request = request};
    if (UNLIKELY(to->rank == MPI_PROC_NULL))
        return MPI_SUCCESS;
    MPIR_Target *target = target_of(access);
    forget_served_changes(target);
    if (UNLIKELY(!MPIR_Win_permits(win, target)))
        return MPIR_Error(MPI_ERR_RMA_SYNC,
                          "no epoch gives access to rank %d: fence, start or lock first", to->rank);
    if (UNLIKELY(to->count == 0 || to->type->size == 0))
        return MPI_SUCCESS;

    MPI_Aint offset;
    if (UNLIKELY(!measure(to, target->disp_unit, &offset, &access->low, &access->high)))
        return MPIR_Failure(outside_window(to));
    access->place = MPIR_Data((void *)offset, to->count, to->type);
    const bool is_inside = win->flavor != MPI_WIN_FLAVOR_DYNAMIC
                               ? access->low >= 0 && access->high <= target->size
                               : to->rank != win->rank || MPIR_Win_is_attached(win, &access->place);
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

static MPID_Data mapped_place(const MPIR_Access *access)
{
    MPID_Data place = access->place;
    place.base = (void *)(target_of(access)->base + (uintptr_t)place.base);
    return place;
}

static struct iovec span_at(const MPID_Data *data, size_t offset)
{
    struct iovec span;
    size_t bytes;
    MPID_Spans(data, offset, &span, 1, &bytes);
    return span;
}

/* Short pieces are faster in packets. But under a lock the target may be far from MPI, and then one
 * piece of any length is better off without it. A request can wait only for messages, or for a
 * neighbour's kernel copy, which is over at once. */
static bool suits_remote(const MPIR_Access *access, const MPID_Data *local)
{
    const MPIR_Target *target = target_of(access);
    if (access->request && !target->guard)
        return false;
    const size_t first = size_min(span_at(local, 0).iov_len, span_at(&access->place, 0).iov_len);
    return first >= LONG_SPAN ||
           (first == access->place.bytes && target->permit >= MPIR_PERMIT_UNCHECKED);
}

/* The device's put and get would overtake messages that the target has yet to serve. The standard
 * allows that, but programs such as ARMCI-MPI expect a get to see their accumulates once those are
 * complete at the origin. So an access follows the messages that may change its bytes. */
static bool must_follow_messages(const MPIR_Access *access)
{
    const MPIR_Target *target = target_of(access);
    return access->low < target->changing_high && target->changing_low < access->high;
}

int MPIR_Access_note_sent(const MPIR_Access *access, int error)
{
    MPIR_Target *target = target_of(access);
    if (target->changing_low == target->changing_high || access->low < target->changing_low)
        target->changing_low = access->low;
    if (access->high > target->changing_high)
        target->changing_high = access->high;
    return error;
}

static bool goes_remote(const MPIR_Access *access, const MPID_Data *local)
{
    MPIR_Target *target = target_of(access);
    if ((!target->remote && !target->key) || !suits_remote(access, local) ||
        must_follow_messages(access))
        return false;
    if (target->key) {
        const void *key = target->key;
        target->key = NULL;
        /* Whatever the reason for a failure, messages serve instead. */
        (void)MPID_Remote_open(key, &access->win->comm->device, access->rank, &target->remote);
    }
    return target->remote != NULL;
}

static int move_remote(const MPIR_Access *access, const MPID_Data *local, bool is_put)
{
    MPIR_Target *target = target_of(access);
    target->remote_uses++;
    for (size_t moved = 0; moved < access->place.bytes;) {
        const struct iovec here = span_at(local, moved), there = span_at(&access->place, moved);
        const size_t length = size_min(here.iov_len, there.iov_len);
        TRY(is_put ? MPID_Put(target->remote, (size_t)there.iov_base, here.iov_base, length)
                   : MPID_Get(target->remote, (size_t)there.iov_base, here.iov_base, length));
        moved += length;
    }
    return access->request ? MPID_Flush(target->remote) : MPI_SUCCESS;
}

/* ---- The accesses ---- */

static int put(const MPIR_Operand *origin, const MPIR_Address *to, MPIR_Request *request)
{
    MPIR_Access access;
    TRY(MPIR_Access_locate(to, request, &access));
    if (to->rank == MPI_PROC_NULL || origin->data.bytes == 0)
        return MPI_SUCCESS;
    TRY(check_fit("origin", origin->data.bytes, "target", access.place.bytes));
    access.place.bytes = origin->data.bytes;
    if (target_of(&access)->is_mapped) {
        const MPID_Data place = mapped_place(&access);
        MPID_Copy(&place, &origin->data, place.bytes);
        return MPI_SUCCESS;
    }
    if (goes_remote(&access, &origin->data))
        return move_remote(&access, &origin->data, true);
    return MPIR_Access_note_sent(&access, MPIR_Send_put(&access, origin));
}

static int get(const MPIR_Operand *origin, const MPIR_Address *from, MPIR_Request *request)
{
    MPIR_Access access;
    TRY(MPIR_Access_locate(from, request, &access));
    if (access.place.bytes == 0)
        return MPI_SUCCESS;
    TRY(check_fit("target", access.place.bytes, "origin", origin->data.bytes));
    if (target_of(&access)->is_mapped) {
        const MPID_Data place = mapped_place(&access);
        MPID_Copy(&origin->data, &place, place.bytes);
        return MPI_SUCCESS;
    }
    return goes_remote(&access, &origin->data) ? move_remote(&access, &origin->data, false)
                                               : MPIR_Send_get(&access, origin);
}

static int accumulate(const MPIR_Operand *origin, const MPIR_Operand *result,
                      const MPIR_Address *to, const MPIR_Op *op, MPIR_Request *request)
{
    MPIR_Access access;
    TRY(MPIR_Access_locate(to, request, &access));
    if (to->rank == MPI_PROC_NULL)
        return MPI_SUCCESS;
    if (op->operation != MPIR_OP_NO_OP) {
        TRY(check_fit("origin", origin->data.bytes, "target", access.place.bytes));
        access.place.bytes = origin->data.bytes;
    }
    if (access.place.bytes == 0)
        return MPI_SUCCESS;
    TRY(check_operation(op, to->type, result != NULL));
    if (op->operation != MPIR_OP_NO_OP)
        TRY(check_same_values(origin->type, to->type));
    if (result)
        TRY(check_fit("target", access.place.bytes, "result", result->data.bytes));

    const MPIR_Arithmetic arithmetic = MPIR_Arithmetic_of(op, to->type->basic);
    if (!target_of(&access)->is_mapped)
        return MPIR_Access_note_sent(
            &access, MPIR_Send_accumulate(&access, arithmetic, &origin->data, result));
    const MPID_Data place = mapped_place(&access);
    MPIR_Accumulate_here(target_of(&access)->guard, arithmetic, &place, &origin->data,
                         result ? &result->data : NULL);
    return MPI_SUCCESS;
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

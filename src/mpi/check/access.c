/* The one-sided calls that move data, under --check. */
#include "generated/rma.h"
#include "mpi/check/operation.h"
#include "mpi/check/window.h"
#include "mpi/datatype/check.h"
#include "mpi/op/op.h"
#include "mpi/rma/win.h"

typedef struct Data {
    const void *buffer;
    MPI_Count count;
    MPIR_Datatype *type; /* NULL if the call has no such data */
} Data;

typedef struct Access {
    Data origin, result; /* what goes to the target, and what comes back */
    MPIR_Win *win;
    int rank;
    MPI_Aint disp;
    MPI_Count count;
    MPIR_Datatype *type;
    bool is_atomic;
} Access;

static MPI_Count bytes_of(Data data)
{
    return data.count * data.type->size;
}

/* As with a message, data may be shorter than what takes it. Data that is too long is left to the
 * call itself, which refuses it. */
static void compare(const MPIR_Check *operation, Data from, Data to, const char *direction)
{
    const Signature signature = signature_of(from.count, from.type);
    if (!is_checked(TOPIC_SIGNATURES) || signature.bytes > bytes_of(to) ||
        signature_fits(&signature, to.count, to.type))
        return;
    Report report;
    report_begin(&report, "a one-sided access differs in type signature at its two ends");
    report_call(&report, operation->call, ", which moves %s into %s at the %s",
                phrase_of_signature(&signature).text, phrase_of_data(to.count, to.type).text,
                direction);
    report_end(&report, TOPIC_SIGNATURES);
}

/* The bindings leave some buffers for the call itself to check. */
static bool is_valid(Data data)
{
    return data.type && data.count >= 0 && MPIR_Is_buffer(data.buffer, data.count, data.type);
}

static void before(MPIR_Check *operation, const Access *access)
{
    const Data target = {access, access->count, access->type};
    if (access->rank == MPI_PROC_NULL || !is_valid(target))
        return;
    const Data origin = access->origin, result = access->result;
    if (is_valid(origin)) {
        compare(operation, origin, target, "target");
        MPIR_Check_buffer(operation, "origin_addr", origin.buffer, origin.count, origin.type,
                          false);
    }
    if (is_valid(result)) {
        compare(operation, target, result, "origin");
        const char *name = access->is_atomic ? "result_addr" : "origin_addr";
        const size_t fetched = size_min((size_t)bytes_of(target), (size_t)bytes_of(result));
        spans_add_bytes(&operation_claim(operation, name, true)->spans, (uintptr_t)result.buffer,
                        (MPI_Count)fetched, result.type);
        operation_hold(operation);
    }
}

/* Two equal long doubles may differ in their unused bytes, so their data is taken to be the same.
 */
static bool has_padding(const MPIR_Datatype *type)
{
    return type->basic && (type->basic->format == MPIR_LONG_DOUBLE ||
                           type->basic->format == MPIR_LONG_DOUBLE_COMPLEX);
}

/* What is fetched is waited for at once, so that a later store into that buffer shows. */
static int after(MPIR_Check *operation, const Access *access, int error)
{
    if (error || access->rank == MPI_PROC_NULL)
        return error;
    MPIR_Win *win = access->win;
    const bool fetches = access->result.type;
    if (fetches && is_checked(TOPIC_CHANGES))
        error = MPIR_Flush_target(win, access->rank, MPIR_AT_ORIGIN);
    for (int i = 0; i < operation->claim_count; i++)
        claim_seal(&operation->claims[i]);

    Touch touch = {.effect = access->origin.type ? EFFECT_WRITE : EFFECT_READ};
    if (access->is_atomic && access->type->basic) {
        touch.effect |= EFFECT_ATOMIC;
        touch.digest = signature_digest(access->type->basic)->value;
    } else if (!fetches && operation->claim_count > 0 && !has_padding(access->type)) {
        const Claim *data = &operation->claims[0];
        touch.digest = data->is_sealed ? data->seal : claim_digest(data, 1, KIB);
    }
    Spans spans = {0};
    /* An origin that is shorter than its target leaves the rest as it is. */
    const Data moved =
        access->origin.type ? access->origin : (Data){NULL, access->count, access->type};
    spans_add_bytes(&spans,
                    (uintptr_t)access->disp * (uintptr_t)win->targets[access->rank].disp_unit,
                    bytes_of(moved), access->type);
    window_add_access(operation, win, access->rank, &spans, touch, fetches);
    spans_free(&spans);
    return error;
}

#define AROUND(access, call) (before(operation, &(access)), after(operation, &(access), call))

#define TARGET_PARAMETERS \
    int target_rank, MPI_Aint target_disp, MPI_Count target_count, MPIR_Datatype *target_datatype
#define TARGET target_rank, target_disp, target_count, target_datatype
#define ORIGIN origin_addr, origin_count, origin_datatype
#define RESULT result_addr, result_count, result_datatype

static const Data NONE;

int MPIR_Check_Put(MPIR_Check *operation, const void *origin_addr, MPI_Count origin_count,
                   MPIR_Datatype *origin_datatype, TARGET_PARAMETERS, MPIR_Win *win)
{
    const Access access = {{ORIGIN}, NONE, win, TARGET, false};
    return AROUND(access, MPIR_Put(ORIGIN, TARGET, win));
}

int MPIR_Check_Rput(MPIR_Check *operation, const void *origin_addr, MPI_Count origin_count,
                    MPIR_Datatype *origin_datatype, TARGET_PARAMETERS, MPIR_Win *win,
                    MPIR_Request **request)
{
    const Access access = {{ORIGIN}, NONE, win, TARGET, false};
    return AROUND(access, MPIR_Rput(ORIGIN, TARGET, win, request));
}

int MPIR_Check_Get(MPIR_Check *operation, void *origin_addr, MPI_Count origin_count,
                   MPIR_Datatype *origin_datatype, TARGET_PARAMETERS, MPIR_Win *win)
{
    const Access access = {NONE, {ORIGIN}, win, TARGET, false};
    return AROUND(access, MPIR_Get(ORIGIN, TARGET, win));
}

int MPIR_Check_Rget(MPIR_Check *operation, void *origin_addr, MPI_Count origin_count,
                    MPIR_Datatype *origin_datatype, TARGET_PARAMETERS, MPIR_Win *win,
                    MPIR_Request **request)
{
    const Access access = {NONE, {ORIGIN}, win, TARGET, false};
    return AROUND(access, MPIR_Rget(ORIGIN, TARGET, win, request));
}

int MPIR_Check_Accumulate(MPIR_Check *operation, const void *origin_addr, MPI_Count origin_count,
                          MPIR_Datatype *origin_datatype, TARGET_PARAMETERS, MPIR_Op *op,
                          MPIR_Win *win)
{
    const Access access = {{ORIGIN}, NONE, win, TARGET, true};
    return AROUND(access, MPIR_Accumulate(ORIGIN, TARGET, op, win));
}

int MPIR_Check_Raccumulate(MPIR_Check *operation, const void *origin_addr, MPI_Count origin_count,
                           MPIR_Datatype *origin_datatype, TARGET_PARAMETERS, MPIR_Op *op,
                           MPIR_Win *win, MPIR_Request **request)
{
    const Access access = {{ORIGIN}, NONE, win, TARGET, true};
    return AROUND(access, MPIR_Raccumulate(ORIGIN, TARGET, op, win, request));
}

static Data unless_ignored(Data origin, const MPIR_Op *op)
{
    return op->operation == MPIR_OP_NO_OP ? NONE : origin;
}

int MPIR_Check_Get_accumulate(MPIR_Check *operation, const void *origin_addr,
                              MPI_Count origin_count, MPIR_Datatype *origin_datatype,
                              void *result_addr, MPI_Count result_count,
                              MPIR_Datatype *result_datatype, TARGET_PARAMETERS, MPIR_Op *op,
                              MPIR_Win *win)
{
    const Access access = {unless_ignored((Data){ORIGIN}, op), {RESULT}, win, TARGET, true};
    return AROUND(access, MPIR_Get_accumulate(ORIGIN, RESULT, TARGET, op, win));
}

int MPIR_Check_Rget_accumulate(MPIR_Check *operation, const void *origin_addr,
                               MPI_Count origin_count, MPIR_Datatype *origin_datatype,
                               void *result_addr, MPI_Count result_count,
                               MPIR_Datatype *result_datatype, TARGET_PARAMETERS, MPIR_Op *op,
                               MPIR_Win *win, MPIR_Request **request)
{
    const Access access = {unless_ignored((Data){ORIGIN}, op), {RESULT}, win, TARGET, true};
    return AROUND(access, MPIR_Rget_accumulate(ORIGIN, RESULT, TARGET, op, win, request));
}

int MPIR_Check_Fetch_and_op(MPIR_Check *operation, const void *origin_addr, void *result_addr,
                            MPIR_Datatype *datatype, int target_rank, MPI_Aint target_disp,
                            MPIR_Op *op, MPIR_Win *win)
{
    const Data origin = unless_ignored((Data){origin_addr, 1, datatype}, op);
    const Data result = {result_addr, 1, datatype};
    const Access access = {origin, result, win, target_rank, target_disp, 1, datatype, true};
    return AROUND(access, MPIR_Fetch_and_op(origin_addr, result_addr, datatype, target_rank,
                                            target_disp, op, win));
}

/* Programs often compare with the buffer that takes the result, which the standard does not forbid.
 */
int MPIR_Check_Compare_and_swap(MPIR_Check *operation, const void *origin_addr,
                                const void *compare_addr, void *result_addr,
                                MPIR_Datatype *datatype, int target_rank, MPI_Aint target_disp,
                                MPIR_Win *win)
{
    const Data origin = {origin_addr, 1, datatype}, result = {result_addr, 1, datatype};
    const Access access = {origin, result, win, target_rank, target_disp, 1, datatype, true};
    if (compare_addr && compare_addr != result_addr && target_rank != MPI_PROC_NULL)
        MPIR_Check_buffer(operation, "compare_addr", compare_addr, 1, datatype, false);
    return AROUND(access, MPIR_Compare_and_swap(origin_addr, compare_addr, result_addr, datatype,
                                                target_rank, target_disp, win));
}

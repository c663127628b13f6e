/* The predefined operations, the user's, and applying them. */
#include "mpi/op/op.h"

#include <limits.h>

#include "generated/op.h"
#include "mpi/core/error.h"

enum {
    ORDERED = MPIR_FAMILY_INTEGER | MPIR_FAMILY_FLOATING,
    NUMBERS = ORDERED | MPIR_FAMILY_COMPLEX,
    TRUTHS = MPIR_FAMILY_INTEGER | MPIR_FAMILY_LOGICAL,
    BITS = MPIR_FAMILY_INTEGER | MPIR_FAMILY_BYTE
};

static void predefine(MPI_Op handle, const char *name, MPIR_Operation operation, unsigned families)
{
    static MPIR_Op predefined[MPIR_OPERATIONS];
    MPIR_Op *op = &predefined[operation];
    op->commutative = operation != MPIR_OP_REPLACE && operation != MPIR_OP_NO_OP;
    op->operation = operation;
    op->name = name;
    op->families = families;
    for (MPIR_Format format = 0; format < MPIR_FORMATS; format++)
        op->kernels[format] = MPIR_Kernel_find(operation, format);
    MPIR_Object_predefine(op, MPIR_KIND_OP, (intptr_t)handle);
}

#define PREDEFINE(NAME, families) predefine(MPI_##NAME, "MPI_" #NAME, MPIR_OP_##NAME, families)

void MPIR_Op_set_up(void)
{
    PREDEFINE(SUM, NUMBERS);
    PREDEFINE(PROD, NUMBERS);
    PREDEFINE(MIN, ORDERED);
    PREDEFINE(MAX, ORDERED);
    PREDEFINE(LAND, TRUTHS);
    PREDEFINE(LOR, TRUTHS);
    PREDEFINE(LXOR, TRUTHS);
    PREDEFINE(BAND, BITS);
    PREDEFINE(BOR, BITS);
    PREDEFINE(BXOR, BITS);
    PREDEFINE(MINLOC, MPIR_FAMILY_PAIR);
    PREDEFINE(MAXLOC, MPIR_FAMILY_PAIR);
    PREDEFINE(REPLACE, MPIR_FAMILY_NONE);
    PREDEFINE(NO_OP, MPIR_FAMILY_NONE);
}

int MPIR_Op_refuse(const MPIR_Op *op, const MPIR_Datatype *datatype)
{
    const char *type = MPIR_Datatype_describe(datatype);
    if (op->families == MPIR_FAMILY_NONE)
        return MPIR_Error(MPI_ERR_OP, "%s cannot reduce %s: it is only for one-sided accumulation",
                          op->name, type);
    return MPIR_Error(MPI_ERR_OP, "%s is not defined for %s", op->name, type);
}

typedef struct User_call {
    const MPIR_Op *op;
    MPI_Count count;
    const MPIR_Datatype *datatype;
} User_call;

/* A function that takes an int count gets the elements in as many calls as that needs. */
static void call_user(void *in, void *inout, void *argument)
{
    const User_call *call = argument;
    const uintptr_t step = INT_MAX * (uintptr_t)call->datatype->extent;
    uintptr_t offset = 0;
    for (MPI_Count left = call->count; left > 0; left -= INT_MAX, offset += step) {
        MPI_Datatype handle =
            (MPI_Datatype)MPIR_Handle_for_callback(&call->op->object, &call->datatype->object);
        if (call->op->large_function) {
            call->op->large_function(in, inout, &left, &handle);
            return;
        }
        int length = left < INT_MAX ? (int)left : INT_MAX;
        call->op->function((void *)((uintptr_t)in + offset), (void *)((uintptr_t)inout + offset),
                           &length, &handle);
    }
}

/* The function gets host memory, so buffers on a GPU come to it some elements at a time. */
static int apply_users(User_call whole, const MPID_Data *in, const MPID_Data *inout)
{
    const MPIR_Datatype *type = whole.datatype;
    const bool is_staged = MPID_Data_is_on_gpu(in) || MPID_Data_is_on_gpu(inout);
    const MPI_Count lot = is_staged ? MPIR_Elements_a_stage(type) : whole.count;
    for (MPI_Count first = 0; first < whole.count; first += lot) {
        User_call part = {whole.op, lot < whole.count - first ? lot : whole.count - first, type};
        const size_t bytes = (size_t)part.count * (size_t)type->size;
        const MPID_Data left = MPID_Data_at(in, first * type->extent, bytes);
        const MPID_Data right = MPID_Data_at(inout, first * type->extent, bytes);
        TRY(MPID_Reduce_on_host(call_user, &part, &left, &right));
    }
    return MPI_SUCCESS;
}

int MPIR_Op_apply(const MPIR_Op *op, const void *in, void *inout, MPI_Count count,
                  const MPIR_Datatype *datatype)
{
    const MPID_Data left = MPIR_Elements(in, count, datatype);
    const MPID_Data right = MPIR_Elements(inout, count, datatype);
    if (op->operation != MPIR_OP_USER)
        return MPIR_Op_reduce(op, datatype, count, &left, &right, &right);
    /* The function may wait for another thread that is calling MPI. One in Python does, when it
     * takes the interpreter's lock. */
    const int depth = MPID_Lock_suspend();
    const int error = apply_users((User_call){op, count, datatype}, &left, &right);
    MPID_Lock_resume(depth);
    return error;
}

static int create(MPI_User_function *function, MPI_User_function_c *large_function, int commute,
                  MPIR_Op **result)
{
    MPIR_Op *op = MPIR_Object_new(MPIR_KIND_OP, sizeof *op, NULL);
    if (!op)
        return MPIR_No_memory("an operation");
    op->commutative = commute != 0;
    op->operation = MPIR_OP_USER;
    op->function = function;
    op->large_function = large_function;
    *result = MPIR_Give(op);
    return MPI_SUCCESS;
}

int MPIR_Op_create(MPI_User_function *user_fn, int commute, MPIR_Op **op)
{
    return create(user_fn, NULL, commute, op);
}

int MPIR_Op_create_c(MPI_User_function_c *user_fn, int commute, MPIR_Op **op)
{
    return create(NULL, user_fn, commute, op);
}

int MPIR_Op_free(MPIR_Op **op)
{
    TRY(MPIR_Take_back(*op, "op"));
    MPIR_Release(*op);
    *op = NULL;
    return MPI_SUCCESS;
}

int MPIR_Op_commutative(MPIR_Op *op, int *commute)
{
    *commute = op->commutative;
    return MPI_SUCCESS;
}

int MPIR_Reduce_local(const void *inbuf, void *inoutbuf, MPI_Count count, MPIR_Datatype *datatype,
                      MPIR_Op *op)
{
    TRY(MPIR_Op_check(op, datatype));
    if (inbuf == inoutbuf && count > 0 && datatype->size > 0)
        return MPIR_Error(MPI_ERR_BUFFER, "inbuf and inoutbuf are the same buffer, %p", inbuf);
    return MPIR_Op_apply(op, inbuf, inoutbuf, count, datatype);
}

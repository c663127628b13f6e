/* Between bytes and the values that they hold. Each of these descends through the members. */
#include "generated/datatype.h"
#include "mpi/core/error.h"
#include "mpi/core/status.h"
#include "mpi/datatype/datatype.h"

typedef enum Measure { BYTES, ELEMENTS } Measure;

static MPI_Count amount_in(const MPIR_Datatype *type, Measure measure)
{
    return measure == BYTES ? type->size : type->elements;
}

static MPI_Count amount_before(const MPIR_Member *member, Measure measure)
{
    return measure == BYTES ? member->bytes_before : member->elements_before;
}

static const MPIR_Member *member_at(const MPIR_Datatype *type, MPI_Count position, Measure measure)
{
    const MPIR_Member *member = type->members;
    for (size_t count = type->member_count; count > 1; count -= count / 2)
        if (amount_before(&member[count / 2], measure) <= position)
            member += count / 2;
    return member;
}

/* Restates the first `amount` of repeated elements in the other measure. Returns MPI_UNDEFINED if
 * it ends inside a value. */
static MPI_Count convert(const MPIR_Datatype *type, MPI_Count amount, Measure from, Measure to)
{
    if (type->size == 0)
        return amount == 0 ? 0 : MPI_UNDEFINED;
    for (MPI_Count converted = 0;;) {
        converted += amount / amount_in(type, from) * amount_in(type, to);
        amount %= amount_in(type, from);
        if (amount == 0)
            return converted;
        if (type->member_count == 0)
            return MPI_UNDEFINED;
        const MPIR_Member *member = member_at(type, amount, from);
        converted += amount_before(member, to);
        amount -= amount_before(member, from);
        type = member->type;
    }
}

const MPIR_Datatype *MPIR_Datatype_value_at(const MPIR_Datatype *type, MPI_Count offset,
                                            MPI_Count *bytes)
{
    while (!type->basic || type->basic->member_count > 0) {
        offset %= type->size;
        const MPIR_Member *member = member_at(type, offset, BYTES);
        const bool is_last = member == &type->members[type->member_count - 1];
        const MPI_Count end = is_last ? type->size : member[1].bytes_before;
        if (end - offset < *bytes)
            *bytes = end - offset;
        offset -= member->bytes_before;
        type = member->type;
    }
    return type->basic;
}

int MPIR_Get_count(const MPI_Status *status, MPIR_Datatype *datatype, MPI_Count *count)
{
    const MPI_Count bytes = MPIR_Status_bytes(status);
    if (datatype->size == 0)
        *count = bytes == 0 ? 0 : MPI_UNDEFINED;
    else
        *count = bytes % datatype->size == 0 ? bytes / datatype->size : MPI_UNDEFINED;
    return MPI_SUCCESS;
}

int MPIR_Get_elements(const MPI_Status *status, MPIR_Datatype *datatype, MPI_Count *count)
{
    *count = convert(datatype, MPIR_Status_bytes(status), BYTES, ELEMENTS);
    return MPI_SUCCESS;
}

int MPIR_Status_set_elements(MPI_Status *status, MPIR_Datatype *datatype, MPI_Count count)
{
    if (datatype->size > 1 && count / datatype->elements >= INT64_MAX / datatype->size)
        return MPIR_Bad_value(MPI_ERR_COUNT, "count", -1, count, "makes too many bytes to count");
    const MPI_Count bytes = datatype->size > 0 ? convert(datatype, count, ELEMENTS, BYTES) : 0;
    MPIR_Status_set_hidden(status, bytes, MPIR_Status_is_cancelled(status));
    return MPI_SUCCESS;
}

/* Packing into the program's own buffer. The packed form is the values alone, with no header. */
#include <string.h>

#include "generated/datatype.h"
#include "mpi/core/error.h"
#include "mpi/datatype/external32.h"

static int size_of(MPI_Count count, MPI_Count element_size, MPI_Count *size)
{
    if (__builtin_mul_overflow(count, element_size, size))
        return MPIR_Bad_value(MPI_ERR_COUNT, "incount", -1, count, "makes too many bytes to count");
    return MPI_SUCCESS;
}

/* Checks that the packed buffer `name` has `needed` more bytes after `position`. */
static int check_room(const char *name, const void *packed, MPI_Count size, MPI_Count position,
                      MPI_Count needed)
{
    if (position < 0 || position > size)
        return MPIR_Error(MPI_ERR_ARG, "position is %lld, outside the %lld bytes of %s",
                          (long long)position, (long long)size, name);
    if (needed > size - position)
        return MPIR_Error(
            MPI_ERR_TRUNCATE, "the data takes %lld bytes, but %s has only %lld after position %lld",
            (long long)needed, name, (long long)(size - position), (long long)position);
    if (needed > 0 && !packed)
        return MPIR_Error(MPI_ERR_BUFFER, "%s is NULL", name);
    return MPI_SUCCESS;
}

/* The buffer may be NULL if nothing is packed. */
static void *at(const void *packed, MPI_Count position)
{
    return (void *)((uintptr_t)packed + (uintptr_t)position);
}

/* The packed buffer is the user's too, and may be in any kind of memory. */
static MPID_Data packed_data(const void *packed, MPI_Count position, size_t bytes)
{
    return MPID_Data_classify(at(packed, position), bytes, NULL);
}

int MPIR_Pack(const void *inbuf, MPI_Count incount, MPIR_Datatype *datatype, void *outbuf,
              MPI_Count outsize, MPI_Count *position, MPIR_Comm *comm)
{
    (void)comm;
    const MPID_Data data = MPIR_Data(inbuf, incount, datatype);
    TRY(check_room("outbuf", outbuf, outsize, *position, (MPI_Count)data.bytes));
    const MPID_Data packed = packed_data(outbuf, *position, data.bytes);
    TRY(MPID_Copy(&packed, &data, data.bytes));
    *position += (MPI_Count)data.bytes;
    return MPI_SUCCESS;
}

int MPIR_Unpack(const void *inbuf, MPI_Count insize, MPI_Count *position, void *outbuf,
                MPI_Count outcount, MPIR_Datatype *datatype, MPIR_Comm *comm)
{
    (void)comm;
    const MPID_Data data = MPIR_Data(outbuf, outcount, datatype);
    TRY(check_room("inbuf", inbuf, insize, *position, (MPI_Count)data.bytes));
    const MPID_Data packed = packed_data(inbuf, *position, data.bytes);
    TRY(MPID_Copy(&data, &packed, data.bytes));
    *position += (MPI_Count)data.bytes;
    return MPI_SUCCESS;
}

int MPIR_Pack_size(MPI_Count incount, MPIR_Datatype *datatype, MPIR_Comm *comm, MPI_Count *size)
{
    (void)comm;
    return size_of(incount, datatype->size, size);
}

static int check_representation(const char *datarep)
{
    if (strcmp(datarep, "external32") == 0)
        return MPI_SUCCESS;
    return MPIR_Error(MPI_ERR_UNSUPPORTED_DATAREP, "datarep is \"%s\", but must be \"external32\"",
                      datarep);
}

int MPIR_Pack_external(const char *datarep, const void *inbuf, MPI_Count incount,
                       MPIR_Datatype *datatype, void *outbuf, MPI_Count outsize,
                       MPI_Count *position)
{
    const MPI_Count bytes = incount * datatype->external_size;
    TRY(check_representation(datarep));
    TRY(check_room("outbuf", outbuf, outsize, *position, bytes));
    TRY(MPIR_External32_encode(inbuf, incount, datatype, at(outbuf, *position)));
    *position += bytes;
    return MPI_SUCCESS;
}

int MPIR_Unpack_external(const char *datarep, const void *inbuf, MPI_Count insize,
                         MPI_Count *position, void *outbuf, MPI_Count outcount,
                         MPIR_Datatype *datatype)
{
    const MPI_Count bytes = outcount * datatype->external_size;
    TRY(check_representation(datarep));
    TRY(check_room("inbuf", inbuf, insize, *position, bytes));
    TRY(MPIR_External32_decode(outbuf, outcount, datatype, at(inbuf, *position)));
    *position += bytes;
    return MPI_SUCCESS;
}

int MPIR_Pack_external_size(const char *datarep, MPI_Count incount, MPIR_Datatype *datatype,
                            MPI_Count *size)
{
    TRY(check_representation(datarep));
    return size_of(incount, datatype->external_size, size);
}

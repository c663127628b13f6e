/* Converts a batch of packed values at a time to and from external32. */
#include "mpi/datatype/external32.h"

#include <stdlib.h>
#include <string.h>

#include "mpi/core/error.h"
#include "mpi/op/formats.h"

/* It holds any value, and two of it fit the L1 cache. */
enum { BATCH = 4 * KIB };

/* The numbers that some values consist of: a complex value is two. */
typedef struct Numbers {
    size_t count, size, external_size;
    bool is_signed, is_long_double;
} Numbers;

/* The values of one type from `offset` on in the packed form, as many as fit both rooms. */
static Numbers numbers_at(const MPIR_Datatype *type, size_t offset, size_t room,
                          size_t external_room)
{
    MPI_Count bytes = (MPI_Count)room;
    const MPIR_Datatype *value = MPIR_Datatype_value_at(type, (MPI_Count)offset, &bytes);
    const MPIR_Format format = value->format;
    const size_t values =
        size_min((size_t)(bytes / value->size), external_room / (size_t)value->external_size);
    const int halves = value->family == MPIR_FAMILY_COMPLEX ? 2 : 1;
    return (Numbers){.count = values * (size_t)halves,
                     .size = (size_t)(value->size / halves),
                     .external_size = (size_t)(value->external_size / halves),
                     .is_signed = format >= MPIR_INT8 && format <= MPIR_INT128,
                     .is_long_double =
                         format == MPIR_LONG_DOUBLE || format == MPIR_LONG_DOUBLE_COMPLEX};
}

/* Where this processor keeps a number's `nth` least significant byte. */
static size_t native_place(size_t nth, size_t size)
{
    return __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ ? nth : size - 1 - nth;
}

/* An integer that is wider here than there, such as a long, loses its high bytes. */
static void encode_bytes(const uint8_t *native, size_t size, uint8_t *external,
                         size_t external_size)
{
    for (size_t nth = 0; nth < external_size; nth++)
        external[external_size - 1 - nth] = nth < size ? native[native_place(nth, size)] : 0;
}

static void decode_bytes(uint8_t *native, size_t size, const uint8_t *external,
                         size_t external_size, bool is_signed)
{
    const uint8_t extension = is_signed && external[0] > INT8_MAX ? UINT8_MAX : 0;
    for (size_t nth = 0; nth < size; nth++)
        native[native_place(nth, size)] =
            nth < external_size ? external[external_size - 1 - nth] : extension;
}

/* A long double is written in quadruple precision. A compiler that lacks it keeps the bits. */
#ifdef MPIR_HAVE_QUAD
typedef MPIR_Quad Widest;
#else
typedef long double Widest;
#endif

static void encode(const Numbers *numbers, const uint8_t *native, uint8_t *external)
{
    if (!numbers->is_long_double) {
        encode_bytes(native, numbers->size, external, numbers->external_size);
        return;
    }
    long double number;
    memcpy(&number, native, sizeof number);
    const Widest wide = number;
    encode_bytes((const uint8_t *)&wide, sizeof wide, external, numbers->external_size);
}

static void decode(const Numbers *numbers, uint8_t *native, const uint8_t *external)
{
    if (!numbers->is_long_double) {
        decode_bytes(native, numbers->size, external, numbers->external_size, numbers->is_signed);
        return;
    }
    Widest wide;
    decode_bytes((uint8_t *)&wide, sizeof wide, external, numbers->external_size, false);
    const long double number = (long double)wide;
    memcpy(native, &number, sizeof number);
}

/* ---- Batches ---- */

/* One side of a conversion. A batch of its packed bytes lies in `room`, and starts at `done`. */
typedef struct Stream {
    MPID_Data data;
    uint8_t *room;
    size_t done, length; /* the second is of the batch */
    size_t used;         /* of the batch */
} Stream;

typedef struct Converter {
    const MPIR_Datatype *type;
    Stream native, external;
    bool encodes;
} Converter;

static size_t left_in_batch(const Stream *stream)
{
    return stream->length - stream->used;
}

/* Converts values until one of the two batches has no whole one left. */
static void convert_batch(Converter *converter)
{
    Stream *native = &converter->native, *external = &converter->external;
    while (left_in_batch(native) > 0) {
        const Numbers numbers = numbers_at(converter->type, native->done + native->used,
                                           left_in_batch(native), left_in_batch(external));
        if (numbers.count == 0)
            return;
        uint8_t *here = native->room + native->used, *there = external->room + external->used;
        for (size_t i = 0; i < numbers.count; i++)
            if (converter->encodes)
                encode(&numbers, here + i * numbers.size, there + i * numbers.external_size);
            else
                decode(&numbers, here + i * numbers.size, there + i * numbers.external_size);
        native->used += numbers.count * numbers.size;
        external->used += numbers.count * numbers.external_size;
    }
}

static void start_batch(Stream *stream, size_t most)
{
    stream->done += stream->used;
    stream->used = 0;
    stream->length = size_min(most, stream->data.bytes - stream->done);
}

/* `room` holds two batches. */
static int convert_in(Converter *converter, uint8_t *room, size_t batch)
{
    Stream *from = converter->encodes ? &converter->native : &converter->external;
    Stream *to = converter->encodes ? &converter->external : &converter->native;
    from->room = room;
    to->room = room + batch;
    while (from->done + from->used < from->data.bytes) {
        start_batch(from, batch);
        start_batch(to, batch);
        TRY(MPID_Pack(&from->data, from->done, from->room, from->length));
        convert_batch(converter);
        TRY(MPID_Unpack(&to->data, to->done, to->room, to->used));
    }
    return MPI_SUCCESS;
}

static int convert(const void *buffer, MPI_Count count, const MPIR_Datatype *type,
                   const void *external, bool encodes)
{
    const size_t external_bytes = (size_t)count * (size_t)type->external_size;
    Converter converter = {.type = type,
                           .native.data = MPIR_Data(buffer, count, type),
                           .external.data = MPID_Data_classify(external, external_bytes, NULL),
                           .encodes = encodes};
    /* Each copy to or from a GPU is slow, so it gets longer batches if there is memory for them. */
    const bool has_gpu = MPID_Data_is_on_gpu(&converter.native.data) ||
                         MPID_Data_is_on_gpu(&converter.external.data);
    uint8_t small[2 * BATCH], *large = has_gpu ? malloc((size_t)2 * MPIR_STAGE_BYTES) : NULL;
    const int error =
        convert_in(&converter, large ? large : small, large ? MPIR_STAGE_BYTES : BATCH);
    free(large);
    return error;
}

int MPIR_External32_encode(const void *buffer, MPI_Count count, const MPIR_Datatype *type,
                           void *external)
{
    return convert(buffer, count, type, external, true);
}

int MPIR_External32_decode(void *buffer, MPI_Count count, const MPIR_Datatype *type,
                           const void *external)
{
    return convert(buffer, count, type, external, false);
}

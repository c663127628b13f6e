/* Converts a batch of packed values at a time to and from external32. */
#include "mpi/datatype/external32.h"

#include <string.h>

#include "mpi/op/formats.h"

/* A multiple of every value's size. */
enum { BATCH = 4 * KIB };

/* The numbers that some values consist of: a complex value is two. */
typedef struct Numbers {
    size_t count, size, external_size;
    bool is_signed, is_long_double;
} Numbers;

/* The next batch, from `offset` on in the packed form of `total` bytes. */
static Numbers numbers_at(const MPIR_Datatype *type, size_t offset, size_t total)
{
    MPI_Count bytes = (MPI_Count)size_min(total - offset, BATCH);
    const MPIR_Datatype *value = MPIR_Datatype_value_at(type, (MPI_Count)offset, &bytes);
    const MPIR_Format format = value->format;
    /* They must fit a batch in both forms. */
    const size_t values =
        size_min((size_t)(bytes / value->size), BATCH / (size_t)value->external_size);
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

static MPID_Data external_data(const void *external, MPI_Count count, const MPIR_Datatype *type)
{
    return MPID_Data_classify(external, (size_t)count * (size_t)type->external_size, NULL);
}

void MPIR_External32_encode(const void *buffer, MPI_Count count, const MPIR_Datatype *type,
                            void *external)
{
    const MPID_Data from = MPIR_Data(buffer, count, type),
                    to = external_data(external, count, type);
    uint8_t native[BATCH], encoded[BATCH];
    for (size_t read = 0, written = 0; read < from.bytes;) {
        const Numbers numbers = numbers_at(type, read, from.bytes);
        MPID_Pack(&from, read, native, numbers.count * numbers.size);
        for (size_t i = 0; i < numbers.count; i++)
            encode(&numbers, native + i * numbers.size, encoded + i * numbers.external_size);
        MPID_Unpack(&to, written, encoded, numbers.count * numbers.external_size);
        read += numbers.count * numbers.size;
        written += numbers.count * numbers.external_size;
    }
}

void MPIR_External32_decode(void *buffer, MPI_Count count, const MPIR_Datatype *type,
                            const void *external)
{
    const MPID_Data to = MPIR_Data(buffer, count, type),
                    from = external_data(external, count, type);
    uint8_t native[BATCH], encoded[BATCH];
    for (size_t read = 0, written = 0; written < to.bytes;) {
        const Numbers numbers = numbers_at(type, written, to.bytes);
        MPID_Pack(&from, read, encoded, numbers.count * numbers.external_size);
        for (size_t i = 0; i < numbers.count; i++)
            decode(&numbers, native + i * numbers.size, encoded + i * numbers.external_size);
        MPID_Unpack(&to, written, native, numbers.count * numbers.size);
        read += numbers.count * numbers.external_size;
        written += numbers.count * numbers.size;
    }
}

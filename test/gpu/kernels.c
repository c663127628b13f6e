/* For promises.sh. Reducing and packing in GPU memory give the bits that they give in host memory:
 * each operation on each format with awkward values, and layouts of each width and alignment. */
#include <math.h>

#include "gpu/pattern.h"

enum { LONGEST = 300007, WIDEST = 16, SLACK = 64, ROOM = LONGEST * WIDEST + SLACK };

typedef enum Family { INTEGER, REAL, COMPLEX, PAIR } Family;

typedef struct Format {
    MPI_Datatype type;
    Family family;
    int real_bytes, reals; /* an element begins with so many floating-point numbers */
} Format;

static uint64_t seed = 1;
static char *in, *inout, *got, *gpu_in, *gpu_inout;

static double awkward(int real_bytes)
{
    const double tiny = real_bytes == 4 ? 1e-40 : 1e-310, huge = real_bytes == 4 ? 3e38 : 1e308;
    const double special[] = {0.0, -0.0, 1, -1, tiny, -tiny, huge, INFINITY, -INFINITY, NAN};
    const int choice = random_below(&seed, 3 * COUNT_OF(special));
    return choice < COUNT_OF(special) ? special[choice] : (random_below(&seed, 2000) - 999) / 7.0;
}

/* Many elements are zero or equal, for the logical operations and the ties of MPI_MINLOC. */
static void fill(char *buffer, size_t bytes, const Format *format, size_t extent)
{
    for (size_t i = 0; i < bytes; i += extent) {
        const uint64_t bits[2] = {random_next(&seed), random_next(&seed)};
        memcpy(buffer + i, bits, extent);
        if (random_below(&seed, 3) == 0)
            memset(buffer + i, 0, format->family == PAIR ? extent / 2 : extent);
        for (int part = 0; part < format->reals; part++) {
            const double value = awkward(format->real_bytes);
            memcpy(buffer + i + part * format->real_bytes,
                   format->real_bytes == 4 ? (void *)&(float){value} : &value, format->real_bytes);
        }
    }
}

/* Processors differ in the payload of the NaN that arithmetic gives. */
static void make_nans_alike(char *buffer, size_t bytes, int real_bytes)
{
    for (size_t i = 0; i < bytes; i += real_bytes) {
        union {
            float single;
            double twice;
        } value;
        memcpy(&value, buffer + i, real_bytes);
        if (real_bytes == 4 ? isnan(value.single) : isnan(value.twice))
            memset(buffer + i, 0xff, real_bytes);
    }
}

static void reduce(const Format *format, MPI_Op op, const char *name, int count, int offset)
{
    MPI_Aint bound, extent;
    MPI_Type_get_extent(format->type, &bound, &extent);
    const size_t bytes = count * extent, checked = bytes + extent;
    fill(in, checked, format, extent);
    fill(inout, checked, format, extent);
    gpu_copy(gpu_in + offset, in, checked);
    gpu_copy(gpu_inout + offset, inout, checked);
    MPI_Reduce_local(in, inout, count, format->type, op);
    MPI_Reduce_local(gpu_in + offset, gpu_inout + offset, count, format->type, op);
    gpu_copy(got, gpu_inout + offset, checked);
    if (format->reals && (op == MPI_SUM || op == MPI_PROD)) {
        make_nans_alike(got, bytes, format->real_bytes);
        make_nans_alike(inout, bytes, format->real_bytes);
    }
    for (size_t i = 0; i < checked; i++)
        if (got[i] != inout[i]) {
            char type[MPI_MAX_OBJECT_NAME];
            MPI_Type_get_name(format->type, type, &(int){0});
            FAIL("%s of %d %s at offset %d differs in byte %zu of element %zu", name, count, type,
                 offset, i % extent, i / extent);
        }
}

static void reduce_each_way(const Format *format)
{
#define OP(op, families)  \
    {                     \
        op, #op, families \
    }
    enum { ORDERED = 1 << INTEGER | 1 << REAL, NUMBERS = ORDERED | 1 << COMPLEX, WHOLE = 1 };
    const struct {
        MPI_Op op;
        const char *name;
        int families;
    } ops[] = {OP(MPI_SUM, NUMBERS), OP(MPI_PROD, NUMBERS),     OP(MPI_MIN, ORDERED),
               OP(MPI_MAX, ORDERED), OP(MPI_LAND, WHOLE),       OP(MPI_LOR, WHOLE),
               OP(MPI_LXOR, WHOLE),  OP(MPI_BAND, WHOLE),       OP(MPI_BOR, WHOLE),
               OP(MPI_BXOR, WHOLE),  OP(MPI_MINLOC, 1 << PAIR), OP(MPI_MAXLOC, 1 << PAIR)};
    int count = LONGEST; /* once for each format: more elements than a GPU has threads */
    for (int i = 0; i < COUNT_OF(ops); i++)
        if (ops[i].families & 1 << format->family) {
            reduce(format, ops[i].op, ops[i].name, count, 0);
            count = 70001;
            reduce(format, ops[i].op, ops[i].name, 9001, 8);
            reduce(format, ops[i].op, ops[i].name, 1001, 1);
            reduce(format, ops[i].op, ops[i].name, 1, 16);
        }
}

static void reductions(void)
{
    const Format formats[] = {{MPI_INT8_T, INTEGER, 0, 0},
                              {MPI_UINT8_T, INTEGER, 0, 0},
                              {MPI_INT16_T, INTEGER, 0, 0},
                              {MPI_UINT16_T, INTEGER, 0, 0},
                              {MPI_INT32_T, INTEGER, 0, 0},
                              {MPI_UINT32_T, INTEGER, 0, 0},
                              {MPI_INT64_T, INTEGER, 0, 0},
                              {MPI_UINT64_T, INTEGER, 0, 0},
                              {MPI_FLOAT, REAL, 4, 1},
                              {MPI_DOUBLE, REAL, 8, 1},
                              {MPI_C_FLOAT_COMPLEX, COMPLEX, 4, 2},
                              {MPI_C_DOUBLE_COMPLEX, COMPLEX, 8, 2},
                              {MPI_SHORT_INT, PAIR, 0, 0},
                              {MPI_2INT, PAIR, 0, 0},
                              {MPI_LONG_INT, PAIR, 0, 0},
                              {MPI_FLOAT_INT, PAIR, 4, 1},
                              {MPI_DOUBLE_INT, PAIR, 8, 1},
                              {MPI_2REAL, PAIR, 4, 2},
                              {MPI_2DOUBLE_PRECISION, PAIR, 8, 2}};
    for (int i = 0; i < COUNT_OF(formats); i++)
        reduce_each_way(&formats[i]);
}

/* ---- Layouts ---- */

/* Up to three levels of vectors and irregular blocks, some backwards, over units of 1 to 16 bytes.
 */
static MPI_Datatype random_layout(int levels, int unit)
{
    MPI_Datatype type;
    if (levels == 0) {
        MPI_Type_contiguous(unit * (1 + random_below(&seed, 3)), MPI_BYTE, &type);
        return type;
    }
    enum { MOST = 24 };
    MPI_Datatype inner = random_layout(levels - 1, unit);
    int count = 2 + random_below(&seed, MOST - 1), lengths[MOST], places[MOST];
    for (int i = 0, next = 0; i < count; next += lengths[i++] + random_below(&seed, 2)) {
        lengths[i] = 1 + random_below(&seed, 2);
        places[i] = next;
    }
    const int stride = (lengths[0] + 1) * (random_below(&seed, 4) ? 1 : -1);
    if (random_below(&seed, 3))
        MPI_Type_vector(count, lengths[0], stride, inner, &type);
    else
        MPI_Type_indexed(count, lengths, places, inner, &type);
    MPI_Type_free(&inner);
    return type;
}

/* To and from packed bytes in `packed`, which may be on the GPU. */
static void pack_and_unpack(MPI_Datatype type, int count, MPI_Aint start, size_t span, char *packed)
{
    int bytes = 0;
    gpu_fill(gpu_in, span, 1);
    pattern_fill(in, span, 1);
    MPI_Pack(in + start, count, type, inout, ROOM, &bytes, MPI_COMM_SELF);
    MPI_Pack(gpu_in + start, count, type, packed, bytes, &(int){0}, MPI_COMM_SELF);
    gpu_copy(got, packed, bytes);
    CHECK(memcmp(got, inout, bytes) == 0);

    gpu_fill(gpu_in, span, 2);
    pattern_fill(in, span, 2);
    MPI_Unpack(inout, bytes, &(int){0}, in + start, count, type, MPI_COMM_SELF);
    MPI_Unpack(packed, bytes, &(int){0}, gpu_in + start, count, type, MPI_COMM_SELF);
    gpu_copy(got, gpu_in, span);
    CHECK(memcmp(got, in, span) == 0);
}

static void layouts(void)
{
    char *host = allocate(ROOM);
    for (int round = 0; round < 120; round++) {
        const int unit = 1 << round % 5, offset = random_below(&seed, 2) ? 0 : 1 + round % 16;
        MPI_Datatype type = random_layout(1 + round % 3, unit);
        MPI_Aint low, extent;
        MPI_Type_commit(&type);
        MPI_Type_get_extent(type, &low, &extent);
        const int fitting = (ROOM - SLACK) / extent >> (round % 8 ? 5 : 0);
        const int count = fitting > 0 ? fitting : 1;
        if (extent <= ROOM - SLACK)
            pack_and_unpack(type, count, offset - low, count * extent + SLACK,
                            (round % 7 < 4 ? gpu_inout : host) + offset / 2);
        MPI_Type_free(&type);
    }
    free(host);
}

int main(void)
{
    MPI_Init(NULL, NULL);
    in = allocate(ROOM);
    inout = allocate(ROOM);
    got = allocate(ROOM);
    gpu_in = gpu_allocate(DEVICE, ROOM).start;
    gpu_inout = gpu_allocate(DEVICE, ROOM).start;
    reductions();
    layouts();
    return MPI_Finalize();
}

/* Every predefined operation on every datatype that the standard allows, against plain C. The
 * arrays are unaligned, and of lengths that leave a vector loop every sort of tail. Optimizing
 * so much expanded code under a sanitizer would take minutes. */
// test: ranks=1 flags=-O0
#include <complex.h>

#include "../support/check.h"

enum { LONGEST = 200, WIDEST = 32 };

static const int LENGTHS[] = {0, 1, 3, 16, 67, LONGEST - 1};
static uint64_t seed = 1;

static int small(void)
{
    return random_below(&seed, 9) - 4;
}

/* Runs the operation on copies at odd addresses. The element after the last must stay as it is. */
static void reduce(const void *in, void *inout, int length, size_t extent, MPI_Datatype type,
                   MPI_Op op)
{
    static char odd_in[1 + LONGEST * WIDEST], odd_inout[1 + LONGEST * WIDEST];
    const size_t bytes = (size_t)length * extent;
    memcpy(odd_in + 1, in, bytes + extent);
    memcpy(odd_inout + 1, inout, bytes + extent);
    MPI_Reduce_local(odd_in + 1, odd_inout + 1, length, type, op);
    CHECK(memcmp(odd_inout + 1 + bytes, (char *)inout + bytes, extent) == 0);
    memcpy(inout, odd_inout + 1, bytes);
}

/* Macros take types here. NOLINTBEGIN(bugprone-macro-parentheses) */

/* Fills arrays by the expression `any`, and compares each result `z` with its operands. */
#define TRY_OP(Type, op, any, is_right)                         \
    for (int l = 0; l < COUNT_OF(LENGTHS); l++) {               \
        static Type in[LONGEST], old[LONGEST], out[LONGEST];    \
        for (int i = 0; i <= LENGTHS[l]; i++) {                 \
            in[i] = any;                                        \
            out[i] = old[i] = any;                              \
        }                                                       \
        reduce(in, out, LENGTHS[l], sizeof(Type), type, op);    \
        for (int i = 0; i < LENGTHS[l]; i++) {                  \
            const Type x = in[i], y = old[i], z = out[i];       \
            if (!(is_right))                                    \
                FAIL("%s on %s is wrong at %d", #op, #Type, i); \
        }                                                       \
    }
#define TRY_NUMBERS(Type, op, result) TRY_OP(Type, op, (Type)small(), z == (Type)(result))

#define ARITHMETIC(Type)                      \
    TRY_NUMBERS(Type, MPI_SUM, x + y)         \
    TRY_NUMBERS(Type, MPI_PROD, 1U * x * y)   \
    TRY_NUMBERS(Type, MPI_MIN, x < y ? x : y) \
    TRY_NUMBERS(Type, MPI_MAX, x > y ? x : y)
#define LOGIC(Type)                    \
    TRY_NUMBERS(Type, MPI_LAND, x &&y) \
    TRY_NUMBERS(Type, MPI_LOR, x || y) \
    TRY_NUMBERS(Type, MPI_LXOR, !x != !y)
#define BITS(Type)                    \
    TRY_NUMBERS(Type, MPI_BAND, x &y) \
    TRY_NUMBERS(Type, MPI_BOR, x | y) \
    TRY_NUMBERS(Type, MPI_BXOR, x ^ y)
#define INTEGER(Type) ARITHMETIC(Type) LOGIC(Type) BITS(Type)
#define COMPLEX(Type)                                        \
    TRY_OP(Type, MPI_SUM, small() + small() * I, z == x + y) \
    TRY_OP(Type, MPI_PROD, small() + small() * I, z == x * y)

#define WINS(beats) (x.value beats y.value || (x.value == y.value && x.index < y.index))
#define IS_EITHER(x_wins) \
    (z.value == ((x_wins) ? x : y).value && z.index == ((x_wins) ? x : y).index)
#define PAIR(Value, Index)                                                   \
    typedef struct {                                                         \
        Value value;                                                         \
        Index index;                                                         \
    } Pair;                                                                  \
    TRY_OP(Pair, MPI_MINLOC, ((Pair){small(), small()}), IS_EITHER(WINS(<))) \
    TRY_OP(Pair, MPI_MAXLOC, ((Pair){small(), small()}), IS_EITHER(WINS(>)))

/* Runs the checks, which use `type`, for each of the datatypes. */
#define FOR(checks, ...)                            \
    do {                                            \
        const MPI_Datatype types[] = {__VA_ARGS__}; \
        for (int t = 0; t < COUNT_OF(types); t++) { \
            const MPI_Datatype type = types[t];     \
            checks                                  \
        }                                           \
    } while (0)

/* NOLINTEND(bugprone-macro-parentheses) */

/* Its lines are few, however much they expand to. NOLINTNEXTLINE(readability-function-size) */
static void integers(void)
{
    FOR(INTEGER(char), MPI_CHAR);
    FOR(INTEGER(int8_t), MPI_SIGNED_CHAR, MPI_INT8_T, MPI_INTEGER1);
    FOR(INTEGER(uint8_t), MPI_UNSIGNED_CHAR, MPI_UINT8_T);
    FOR(INTEGER(int16_t), MPI_SHORT, MPI_INT16_T, MPI_INTEGER2);
    FOR(INTEGER(uint16_t), MPI_UNSIGNED_SHORT, MPI_UINT16_T);
    FOR(INTEGER(int32_t), MPI_INT, MPI_INT32_T, MPI_INTEGER, MPI_INTEGER4);
    FOR(INTEGER(uint32_t), MPI_UNSIGNED, MPI_UINT32_T);
    FOR(INTEGER(long), MPI_LONG, MPI_AINT);
    FOR(INTEGER(unsigned long), MPI_UNSIGNED_LONG);
    FOR(INTEGER(int64_t), MPI_LONG_LONG, MPI_INT64_T, MPI_INTEGER8, MPI_COUNT, MPI_OFFSET);
    FOR(INTEGER(uint64_t), MPI_UNSIGNED_LONG_LONG, MPI_UINT64_T);
#ifdef __SIZEOF_INT128__
    FOR(INTEGER(__int128), MPI_INTEGER16);
#endif
}

static void bytes_and_logicals(void)
{
    FOR(BITS(uint8_t), MPI_BYTE);
    FOR(LOGIC(uint8_t), MPI_C_BOOL, MPI_CXX_BOOL, MPI_LOGICAL1);
    FOR(LOGIC(int16_t), MPI_LOGICAL2);
    FOR(LOGIC(int32_t), MPI_LOGICAL, MPI_LOGICAL4);
    FOR(LOGIC(int64_t), MPI_LOGICAL8);
#ifdef __SIZEOF_INT128__
    FOR(LOGIC(__int128), MPI_LOGICAL16);
#endif
}

static void reals(void)
{
    FOR(ARITHMETIC(float), MPI_FLOAT, MPI_REAL, MPI_REAL4);
    FOR(ARITHMETIC(double), MPI_DOUBLE, MPI_DOUBLE_PRECISION, MPI_REAL8);
    FOR(ARITHMETIC(long double), MPI_LONG_DOUBLE);
    FOR(COMPLEX(float complex), MPI_C_FLOAT_COMPLEX, MPI_CXX_FLOAT_COMPLEX, MPI_COMPLEX,
        MPI_COMPLEX8);
    FOR(COMPLEX(double complex), MPI_C_DOUBLE_COMPLEX, MPI_CXX_DOUBLE_COMPLEX, MPI_DOUBLE_COMPLEX,
        MPI_COMPLEX16);
    FOR(COMPLEX(long double complex), MPI_C_LONG_DOUBLE_COMPLEX, MPI_CXX_LONG_DOUBLE_COMPLEX);
#ifdef __FLT16_MANT_DIG__
    FOR(ARITHMETIC(_Float16), MPI_REAL2);
#ifdef MPIX_C_FLOAT16
    FOR(ARITHMETIC(_Float16), MPIX_C_FLOAT16);
#endif
    FOR(COMPLEX(_Float16 complex), MPI_COMPLEX4);
#endif
#ifdef __FLT128_MANT_DIG__
    FOR(ARITHMETIC(_Float128), MPI_REAL16);
    FOR(COMPLEX(_Float128 complex), MPI_COMPLEX32);
#endif
}

static void pairs(void)
{
    FOR(PAIR(short, int), MPI_SHORT_INT);
    FOR(PAIR(int, int), MPI_2INT, MPI_2INTEGER);
    FOR(PAIR(long, int), MPI_LONG_INT);
    FOR(PAIR(float, int), MPI_FLOAT_INT);
    FOR(PAIR(double, int), MPI_DOUBLE_INT);
    FOR(PAIR(long double, int), MPI_LONG_DOUBLE_INT);
    FOR(PAIR(float, float), MPI_2REAL);
    FOR(PAIR(double, double), MPI_2DOUBLE_PRECISION);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    integers();
    bytes_and_logicals();
    reals();
    pairs();
    return MPI_Finalize();
}

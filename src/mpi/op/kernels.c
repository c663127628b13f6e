/* The loops of the predefined operations. They are plain C, which the compiler turns into vector
 * code once for each instruction set. */
#include "mpi/op/kernels.h"

#include <stdint.h>

#include "mpi/op/formats.h"

/* An output is an input or apart from it, so no turn of a loop depends on another. */
#ifdef __clang__
#define INDEPENDENT_TURNS
#else
#pragma GCC optimize("tree-vectorize", "vect-cost-model=dynamic")
#define INDEPENDENT_TURNS _Pragma("GCC ivdep") _Pragma("GCC unroll 2")
#endif

typedef MPIR_Kernel Kernel_table[MPIR_FORMATS][MPIR_OPERATIONS];

/* Macros take types and attributes here. NOLINTBEGIN(bugprone-macro-parentheses) */

/* Defines a kernel that runs the statements for each `x` and `y`, to set `*z`. */
#define KERNEL(name, Type, ...)                                                     \
    TARGET static void name(const void *a, const void *b, void *out, size_t count)  \
    {                                                                               \
        typedef Type Aligned;                                                       \
        typedef Aligned Operand __attribute__((aligned(1)));                        \
        INDEPENDENT_TURNS                                                           \
        for (size_t i = 0; i < count; i++) {                                        \
            const Operand *x = (const Operand *)a + i, *y = (const Operand *)b + i; \
            Operand *z = (Operand *)out + i;                                        \
            __VA_ARGS__;                                                            \
        }                                                                           \
    }

/* ---- Families of kernels, and their entries in a table ---- */

#define ORDER_KERNELS(name, Type)                    \
    KERNEL(min_##name, Type, *z = *x < *y ? *x : *y) \
    KERNEL(max_##name, Type, *z = *x > *y ? *x : *y)
#define ORDER_ENTRIES(name) [MPIR_OP_MIN] = min_##name, [MPIR_OP_MAX] = max_##name

/* Signed integers use the unsigned kernels, which give the same bits and cannot overflow. */
#define INTEGER_KERNELS(name, Signed, Unsigned)               \
    ORDER_KERNELS(signed_##name, Signed)                      \
    ORDER_KERNELS(unsigned_##name, Unsigned)                  \
    KERNEL(sum_##name, Unsigned, *z = *x + *y)                \
    KERNEL(prod_##name, Unsigned, *z = 1U * *x * *y)          \
    KERNEL(land_##name, Unsigned, *z = (*x != 0) & (*y != 0)) \
    KERNEL(lor_##name, Unsigned, *z = (*x | *y) != 0)         \
    KERNEL(lxor_##name, Unsigned, *z = (*x != 0) ^ (*y != 0)) \
    KERNEL(band_##name, Unsigned, *z = *x & *y)               \
    KERNEL(bor_##name, Unsigned, *z = *x | *y)                \
    KERNEL(bxor_##name, Unsigned, *z = *x ^ *y)
#define INTEGER_ENTRIES(sign, name)                                                           \
    ORDER_ENTRIES(sign##_##name), [MPIR_OP_SUM] = sum_##name, [MPIR_OP_PROD] = prod_##name,   \
                                  [MPIR_OP_LAND] = land_##name, [MPIR_OP_LOR] = lor_##name,   \
                                  [MPIR_OP_LXOR] = lxor_##name, [MPIR_OP_BAND] = band_##name, \
                                  [MPIR_OP_BOR] = bor_##name, [MPIR_OP_BXOR] = bxor_##name

#define REAL_KERNELS(name, Type)                                                          \
    ORDER_KERNELS(name, Type)                                                             \
    KERNEL(sum_##name, Type, *z = *x + *y)                                                \
    KERNEL(prod_##name, Type, *z = *x * *y)                                               \
    static void sum_complex_##name(const void *a, const void *b, void *out, size_t count) \
    {                                                                                     \
        sum_##name(a, b, out, 2 * count);                                                 \
    }
#define REAL_ENTRIES(name) \
    ORDER_ENTRIES(name), [MPIR_OP_SUM] = sum_##name, [MPIR_OP_PROD] = prod_##name

#define COMPLEX_PRODUCT(name, Type)                    \
    KERNEL(prod_complex_##name, MPIR_COMPLEX_OF(Type), \
           *z = (Operand){x->re * y->re - x->im * y->im, x->re * y->im + x->im * y->re})
#define COMPLEX_ENTRIES(name) \
    [MPIR_OP_SUM] = sum_complex_##name, [MPIR_OP_PROD] = prod_complex_##name

/* Field by field, because a pair's padding is not the buffer's. */
#define LOCATION_KERNEL(name, Pair, beats)                                                       \
    KERNEL(name, Pair,                                                                           \
           const Operand *winner =                                                               \
               x->value beats y->value || (x->value == y->value && x->index < y->index) ? x : y; \
           z->value = winner->value; z->index = winner->index)
#define PAIR_KERNELS(name, Value, Index)                          \
    LOCATION_KERNEL(minloc_##name, MPIR_PAIR_OF(Value, Index), <) \
    LOCATION_KERNEL(maxloc_##name, MPIR_PAIR_OF(Value, Index), >)
#define PAIR_ENTRIES(name) [MPIR_OP_MINLOC] = minloc_##name, [MPIR_OP_MAXLOC] = maxloc_##name

/* The formats that vector units work on. Complex products stay out: fused multiplication would
 * make their last bits depend on the processor. */
#define VECTOR_TABLE(set)                                                   \
    INTEGER_KERNELS(8_##set, int8_t, uint8_t)                               \
    INTEGER_KERNELS(16_##set, int16_t, uint16_t)                            \
    INTEGER_KERNELS(32_##set, int32_t, uint32_t)                            \
    INTEGER_KERNELS(64_##set, int64_t, uint64_t)                            \
    REAL_KERNELS(float_##set, float)                                        \
    REAL_KERNELS(double_##set, double)                                      \
    static const Kernel_table set##_kernels = {                             \
        [MPIR_INT8] = {INTEGER_ENTRIES(signed, 8_##set)},                   \
        [MPIR_INT16] = {INTEGER_ENTRIES(signed, 16_##set)},                 \
        [MPIR_INT32] = {INTEGER_ENTRIES(signed, 32_##set)},                 \
        [MPIR_INT64] = {INTEGER_ENTRIES(signed, 64_##set)},                 \
        [MPIR_UINT8] = {INTEGER_ENTRIES(unsigned, 8_##set)},                \
        [MPIR_UINT16] = {INTEGER_ENTRIES(unsigned, 16_##set)},              \
        [MPIR_UINT32] = {INTEGER_ENTRIES(unsigned, 32_##set)},              \
        [MPIR_UINT64] = {INTEGER_ENTRIES(unsigned, 64_##set)},              \
        [MPIR_FLOAT] = {REAL_ENTRIES(float_##set)},                         \
        [MPIR_DOUBLE] = {REAL_ENTRIES(double_##set)},                       \
        [MPIR_FLOAT_COMPLEX] = {[MPIR_OP_SUM] = sum_complex_float_##set},   \
        [MPIR_DOUBLE_COMPLEX] = {[MPIR_OP_SUM] = sum_complex_double_##set}, \
    };

/* NOLINTEND(bugprone-macro-parentheses) */

/* ---- The kernels ---- */

#ifdef __x86_64__
#define TARGET __attribute__((target("avx512f,avx512bw,avx512dq,avx512vl")))
VECTOR_TABLE(avx512)
#undef TARGET
#define TARGET __attribute__((target("avx2")))
VECTOR_TABLE(avx2)
#undef TARGET
#endif

#define TARGET
VECTOR_TABLE(plain)

COMPLEX_PRODUCT(float, float)
COMPLEX_PRODUCT(double, double)
REAL_KERNELS(long_double, long double)
COMPLEX_PRODUCT(long_double, long double)
PAIR_KERNELS(short_int, short, int)
PAIR_KERNELS(int_int, int, int)
PAIR_KERNELS(long_int, long, int)
PAIR_KERNELS(float_int, float, int)
PAIR_KERNELS(double_int, double, int)
PAIR_KERNELS(long_double_int, long double, int)
PAIR_KERNELS(float_float, float, float)
PAIR_KERNELS(double_double, double, double)
#ifdef MPIR_HAVE_INT128
INTEGER_KERNELS(128, MPIR_Int128, MPIR_Uint128)
#endif
#ifdef MPIR_HAVE_HALF
REAL_KERNELS(half, MPIR_Half)
COMPLEX_PRODUCT(half, MPIR_Half)
#endif
#ifdef MPIR_HAVE_QUAD
REAL_KERNELS(quad, MPIR_Quad)
COMPLEX_PRODUCT(quad, MPIR_Quad)
#endif

static const Kernel_table scalar_kernels = {
    [MPIR_FLOAT_COMPLEX] = {[MPIR_OP_PROD] = prod_complex_float},
    [MPIR_DOUBLE_COMPLEX] = {[MPIR_OP_PROD] = prod_complex_double},
    [MPIR_LONG_DOUBLE] = {REAL_ENTRIES(long_double)},
    [MPIR_LONG_DOUBLE_COMPLEX] = {COMPLEX_ENTRIES(long_double)},
    [MPIR_SHORT_INT] = {PAIR_ENTRIES(short_int)},
    [MPIR_INT_INT] = {PAIR_ENTRIES(int_int)},
    [MPIR_LONG_INT] = {PAIR_ENTRIES(long_int)},
    [MPIR_FLOAT_INT] = {PAIR_ENTRIES(float_int)},
    [MPIR_DOUBLE_INT] = {PAIR_ENTRIES(double_int)},
    [MPIR_LONG_DOUBLE_INT] = {PAIR_ENTRIES(long_double_int)},
    [MPIR_FLOAT_FLOAT] = {PAIR_ENTRIES(float_float)},
    [MPIR_DOUBLE_DOUBLE] = {PAIR_ENTRIES(double_double)},
#ifdef MPIR_HAVE_INT128
    [MPIR_INT128] = {INTEGER_ENTRIES(signed, 128)},
    [MPIR_UINT128] = {INTEGER_ENTRIES(unsigned, 128)},
#endif
#ifdef MPIR_HAVE_HALF
    [MPIR_HALF] = {REAL_ENTRIES(half)},
    [MPIR_HALF_COMPLEX] = {COMPLEX_ENTRIES(half)},
#endif
#ifdef MPIR_HAVE_QUAD
    [MPIR_QUAD] = {REAL_ENTRIES(quad)},
    [MPIR_QUAD_COMPLEX] = {COMPLEX_ENTRIES(quad)},
#endif
};

static const Kernel_table *vector_kernels(void)
{
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512dq") &&
        __builtin_cpu_supports("avx512vl"))
        return &avx512_kernels;
    if (__builtin_cpu_supports("avx2"))
        return &avx2_kernels;
#endif
    return &plain_kernels;
}

MPIR_Kernel MPIR_Kernel_find(MPIR_Operation operation, MPIR_Format format)
{
    const MPIR_Kernel kernel = (*vector_kernels())[format][operation];
    return kernel ? kernel : scalar_kernels[format][operation];
}

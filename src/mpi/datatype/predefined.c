/* The predefined datatypes. */
#include <stdio.h>
#include <wchar.h>

#include "generated/datatype.h"
#include "mpi/datatype/datatype.h"

typedef struct Value {
    MPI_Datatype handle;
    const char *name;
    int size, alignment;
    MPIR_Family family;
    MPIR_Format format;
    int external_size;
} Value;

#define VALUE(NAME, size, alignment, FAMILY, format, external_size)                            \
    {                                                                                          \
        MPI_##NAME, "MPI_" #NAME, size, alignment, MPIR_FAMILY_##FAMILY, format, external_size \
    }

/* The formats of integers are in the order of their sizes. */
#define LOG2(size) (((size) > 1) + ((size) > 2) + ((size) > 4) + ((size) > 8))
#define INTEGER_FORMAT(Type) (((Type)-1 > 0 ? MPIR_UINT8 : MPIR_INT8) + LOG2(sizeof(Type)))

/* Of C's types, and of Fortran's, whose size is also their size in external32. */
#define WHOLE(NAME, Type, FAMILY, external_size) \
    VALUE(NAME, sizeof(Type), _Alignof(Type), FAMILY, INTEGER_FORMAT(Type), external_size)
#define REAL(NAME, Type, format, external_size) \
    VALUE(NAME, sizeof(Type), _Alignof(Type), FLOATING, format, external_size)
#define COMPLEX(NAME, Type, format, external_size) \
    VALUE(NAME, 2 * sizeof(Type), _Alignof(Type), COMPLEX, format, external_size)
#define SIZED_WHOLE(NAME, size, FAMILY) \
    VALUE(NAME, size, size, FAMILY, MPIR_INT8 + LOG2(size), size)
#define SIZED_REAL(NAME, size, format) VALUE(NAME, size, size, FLOATING, format, size)
#define SIZED_COMPLEX(NAME, size, format) VALUE(NAME, size, (size) / 2, COMPLEX, format, size)

/* The standard has no arithmetic on characters, but programs written for MPICH rely on it. */
static const Value VALUES[] = {
#if MPIR_ABI_IS_OPENMPI /* which has it on bytes too */
    WHOLE(BYTE, unsigned char, INTEGER, 1),
#else
    WHOLE(BYTE, unsigned char, BYTE, 1),
#endif
    WHOLE(PACKED, unsigned char, NONE, 1),
    WHOLE(CHAR, char, INTEGER, 1),
    VALUE(WCHAR, sizeof(wchar_t), _Alignof(wchar_t), NONE, MPIR_UINT8 + LOG2(sizeof(wchar_t)), 2),
    WHOLE(SIGNED_CHAR, signed char, INTEGER, 1),
    WHOLE(UNSIGNED_CHAR, unsigned char, INTEGER, 1),
    WHOLE(SHORT, short, INTEGER, 2),
    WHOLE(UNSIGNED_SHORT, unsigned short, INTEGER, 2),
    WHOLE(INT, int, INTEGER, 4),
    WHOLE(UNSIGNED, unsigned, INTEGER, 4),
    WHOLE(LONG, long, INTEGER, 4),
    WHOLE(UNSIGNED_LONG, unsigned long, INTEGER, 4),
    WHOLE(LONG_LONG_INT, long long, INTEGER, 8),
    WHOLE(UNSIGNED_LONG_LONG, unsigned long long, INTEGER, 8),
    WHOLE(INT8_T, int8_t, INTEGER, 1),
    WHOLE(INT16_T, int16_t, INTEGER, 2),
    WHOLE(INT32_T, int32_t, INTEGER, 4),
    WHOLE(INT64_T, int64_t, INTEGER, 8),
    WHOLE(UINT8_T, uint8_t, INTEGER, 1),
    WHOLE(UINT16_T, uint16_t, INTEGER, 2),
    WHOLE(UINT32_T, uint32_t, INTEGER, 4),
    WHOLE(UINT64_T, uint64_t, INTEGER, 8),
    WHOLE(AINT, MPI_Aint, INTEGER, 8),
    WHOLE(COUNT, MPI_Count, INTEGER, 8),
    WHOLE(OFFSET, MPI_Offset, INTEGER, 8),
    WHOLE(C_BOOL, bool, LOGICAL, 1),
    WHOLE(CXX_BOOL, bool, LOGICAL, 1),
    REAL(FLOAT, float, MPIR_FLOAT, 4),
    REAL(DOUBLE, double, MPIR_DOUBLE, 8),
    REAL(LONG_DOUBLE, long double, MPIR_LONG_DOUBLE, 16),
    COMPLEX(C_COMPLEX, float, MPIR_FLOAT_COMPLEX, 8),
    COMPLEX(C_DOUBLE_COMPLEX, double, MPIR_DOUBLE_COMPLEX, 16),
    COMPLEX(C_LONG_DOUBLE_COMPLEX, long double, MPIR_LONG_DOUBLE_COMPLEX, 32),
    COMPLEX(CXX_FLOAT_COMPLEX, float, MPIR_FLOAT_COMPLEX, 8),
    COMPLEX(CXX_DOUBLE_COMPLEX, double, MPIR_DOUBLE_COMPLEX, 16),
    COMPLEX(CXX_LONG_DOUBLE_COMPLEX, long double, MPIR_LONG_DOUBLE_COMPLEX, 32),

    SIZED_WHOLE(CHARACTER, 1, INTEGER),
    SIZED_WHOLE(INTEGER, 4, INTEGER),
    SIZED_WHOLE(INTEGER1, 1, INTEGER),
    SIZED_WHOLE(INTEGER2, 2, INTEGER),
    SIZED_WHOLE(INTEGER4, 4, INTEGER),
    SIZED_WHOLE(INTEGER8, 8, INTEGER),
    SIZED_WHOLE(INTEGER16, 16, INTEGER),
    SIZED_WHOLE(LOGICAL, 4, LOGICAL),
    SIZED_WHOLE(LOGICAL1, 1, LOGICAL),
    SIZED_WHOLE(LOGICAL2, 2, LOGICAL),
    SIZED_WHOLE(LOGICAL4, 4, LOGICAL),
    SIZED_WHOLE(LOGICAL8, 8, LOGICAL),
    SIZED_WHOLE(LOGICAL16, 16, LOGICAL),
    SIZED_REAL(REAL, 4, MPIR_FLOAT),
    SIZED_REAL(DOUBLE_PRECISION, 8, MPIR_DOUBLE),
    SIZED_REAL(REAL2, 2, MPIR_HALF),
    SIZED_REAL(REAL4, 4, MPIR_FLOAT),
    SIZED_REAL(REAL8, 8, MPIR_DOUBLE),
    SIZED_REAL(REAL16, 16, MPIR_QUAD),
    SIZED_COMPLEX(COMPLEX, 8, MPIR_FLOAT_COMPLEX),
    SIZED_COMPLEX(DOUBLE_COMPLEX, 16, MPIR_DOUBLE_COMPLEX),
    SIZED_COMPLEX(COMPLEX4, 4, MPIR_HALF_COMPLEX),
    SIZED_COMPLEX(COMPLEX8, 8, MPIR_FLOAT_COMPLEX),
    SIZED_COMPLEX(COMPLEX16, 16, MPIR_DOUBLE_COMPLEX),
    SIZED_COMPLEX(COMPLEX32, 32, MPIR_QUAD_COMPLEX),
#ifdef MPIX_C_FLOAT16
    {MPIX_C_FLOAT16, "MPIX_C_FLOAT16", 2, 2, MPIR_FAMILY_FLOATING, MPIR_HALF, 2},
#endif
#ifdef MPIX_BFLOAT16
    {MPIX_BFLOAT16, "MPIX_BFLOAT16", 2, 2, MPIR_FAMILY_NONE, MPIR_UINT16, 2}, /* no arithmetic */
#endif
#if MPIR_ABI_IS_OPENMPI
    {MPIX_C_SHORT_FLOAT_COMPLEX, "MPIX_C_SHORT_FLOAT_COMPLEX", 4, 2, MPIR_FAMILY_COMPLEX,
     MPIR_HALF_COMPLEX, 4},
    {MPIX_CXX_SHORT_FLOAT_COMPLEX, "MPIX_CXX_SHORT_FLOAT_COMPLEX", 4, 2, MPIR_FAMILY_COMPLEX,
     MPIR_HALF_COMPLEX, 4},
#endif
};

typedef struct Pair {
    MPI_Datatype handle, value, index;
    const char *name;
    MPIR_Format format;
} Pair;

#define PAIR(NAME, VALUE, INDEX, format)                           \
    {                                                              \
        MPI_##NAME, MPI_##VALUE, MPI_##INDEX, "MPI_" #NAME, format \
    }

static const Pair PAIRS[] = {
    PAIR(SHORT_INT, SHORT, INT, MPIR_SHORT_INT),
    PAIR(2INT, INT, INT, MPIR_INT_INT),
    PAIR(LONG_INT, LONG, INT, MPIR_LONG_INT),
    PAIR(FLOAT_INT, FLOAT, INT, MPIR_FLOAT_INT),
    PAIR(DOUBLE_INT, DOUBLE, INT, MPIR_DOUBLE_INT),
    PAIR(LONG_DOUBLE_INT, LONG_DOUBLE, INT, MPIR_LONG_DOUBLE_INT),
    PAIR(2INTEGER, INTEGER, INTEGER, MPIR_INT_INT),
    PAIR(2REAL, REAL, REAL, MPIR_FLOAT_FLOAT),
    PAIR(2DOUBLE_PRECISION, DOUBLE_PRECISION, DOUBLE_PRECISION, MPIR_DOUBLE_DOUBLE),
#if MPIR_ABI_IS_OPENMPI /* no operation on pairs has a loop for these formats */
    PAIR(2COMPLEX, COMPLEX, COMPLEX, MPIR_FLOAT_COMPLEX),
    PAIR(2DOUBLE_COMPLEX, DOUBLE_COMPLEX, DOUBLE_COMPLEX, MPIR_DOUBLE_COMPLEX),
#endif
};

static void predefine(MPIR_Datatype *type, MPI_Datatype handle, const char *name)
{
    type->committed = true;
    type->basic = type;
    snprintf(type->name, sizeof type->name, "%s", name);
    MPIR_Object_predefine(type, MPIR_KIND_DATATYPE, (intptr_t)handle);
}

static void set_up_value(MPIR_Datatype *type, const Value *value)
{
    type->size = type->extent = type->true_extent = value->size;
    type->contiguous_up_to = INT64_MAX;
    type->family = value->family;
    type->format = value->format;
    type->elements = 1;
    type->external_size = value->external_size;
    type->alignment = value->alignment;
    predefine(type, value->handle, value->name);
}

/* As the compiler lays out a structure of the two. */
static void set_up_pair(MPIR_Datatype *type, MPIR_Member members[2], const Pair *pair)
{
    MPIR_Datatype *value = MPIR_FIND(DATATYPE, pair->value);
    MPIR_Datatype *index = MPIR_FIND(DATATYPE, pair->index);
    const MPI_Aint index_offset = (MPI_Aint)size_round_up(value->size, index->alignment);
    type->size = value->size + index->size;
    type->alignment = (MPI_Aint)size_max(value->alignment, index->alignment);
    type->true_extent = index_offset + index->size;
    type->extent = (MPI_Aint)size_round_up(type->true_extent, type->alignment);
    type->contiguous_up_to = type->extent == type->size ? INT64_MAX : index_offset == value->size;
    type->family = MPIR_FAMILY_PAIR;
    type->format = pair->format;
    type->elements = 2;
    type->external_size = value->external_size + index->external_size;
    members[0] = (MPIR_Member){value, 0, 0};
    members[1] = (MPIR_Member){index, value->size, 1};
    type->members = members;
    type->member_count = 2;

    /* Without memory for its layout the pair does not exist, and a call that names it fails. */
    const MPID_Block blocks[] = {{0, 1, value->size, NULL}, {index_offset, 1, index->size, NULL}};
    if (MPID_Layout_new(blocks, 2, type->extent, &type->layout) == MPID_SUCCESS)
        predefine(type, pair->handle, pair->name);
}

static void set_up_markers(void)
{
#ifdef MPI_LB
    static MPIR_Datatype lb, ub;
    lb.has_lb_marker = ub.has_ub_marker = true;
    lb.contiguous_up_to = ub.contiguous_up_to = INT64_MAX;
    predefine(&lb, MPI_LB, "MPI_LB");
    predefine(&ub, MPI_UB, "MPI_UB");
#endif
}

void MPIR_Datatype_set_up(void)
{
    static MPIR_Datatype values[COUNT_OF(VALUES)], pairs[COUNT_OF(PAIRS)];
    static MPIR_Member members[COUNT_OF(PAIRS)][2];
    for (size_t i = 0; i < COUNT_OF(VALUES); i++)
        set_up_value(&values[i], &VALUES[i]);
    for (size_t i = 0; i < COUNT_OF(PAIRS); i++)
        set_up_pair(&pairs[i], members[i], &PAIRS[i]);
    set_up_markers();
}

int MPIR_Type_get_value_index(MPIR_Datatype *value_type, MPIR_Datatype *index_type,
                              MPIR_Datatype **pair_type)
{
    *pair_type = NULL;
    for (const Pair *pair = PAIRS; pair < PAIRS + COUNT_OF(PAIRS); pair++)
        if (pair->value == MPIR_HANDLE(MPI_Datatype, value_type) &&
            pair->index == MPIR_HANDLE(MPI_Datatype, index_type))
            *pair_type = MPIR_FIND(DATATYPE, pair->handle);
    return MPI_SUCCESS;
}

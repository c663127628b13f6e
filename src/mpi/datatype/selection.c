/* Chooses a datatype by size, or as Fortran's SELECTED_INT_KIND and SELECTED_REAL_KIND would. */
#include <float.h>
#include <limits.h>
#include <stdlib.h>

#include "generated/datatype.h"
#include "mpi/core/error.h"
#include "mpi/datatype/recipe.h"
#include "util/hash.h"

/* Half precision is found by its size alone: gfortran selects no such kind. */
enum { NEVER = INT_MIN };

/* Narrowest first within each class, with the decimal digits and exponents that each holds. */
static const struct Kind {
    int typeclass;
    MPI_Datatype handle;
    int precision, range;
} KINDS[] = {
    {MPI_TYPECLASS_INTEGER, MPI_INTEGER1, 0, 2},
    {MPI_TYPECLASS_INTEGER, MPI_INTEGER2, 0, 4},
    {MPI_TYPECLASS_INTEGER, MPI_INTEGER4, 0, 9},
    {MPI_TYPECLASS_INTEGER, MPI_INTEGER8, 0, 18},
    {MPI_TYPECLASS_INTEGER, MPI_INTEGER16, 0, 38},
    {MPI_TYPECLASS_REAL, MPI_REAL2, NEVER, NEVER},
    {MPI_TYPECLASS_REAL, MPI_REAL4, 6, 37},
    {MPI_TYPECLASS_REAL, MPI_REAL8, 15, 307},
    {MPI_TYPECLASS_REAL, MPI_LONG_DOUBLE, LDBL_DIG, -LDBL_MIN_10_EXP},
    {MPI_TYPECLASS_REAL, MPI_REAL16, 33, 4931},
    {MPI_TYPECLASS_COMPLEX, MPI_COMPLEX4, NEVER, NEVER},
    {MPI_TYPECLASS_COMPLEX, MPI_COMPLEX8, 6, 37},
    {MPI_TYPECLASS_COMPLEX, MPI_COMPLEX16, 15, 307},
    {MPI_TYPECLASS_COMPLEX, MPI_C_LONG_DOUBLE_COMPLEX, LDBL_DIG, -LDBL_MIN_10_EXP},
    {MPI_TYPECLASS_COMPLEX, MPI_COMPLEX32, 33, 4931},
};

/* From the widest down, because REAL*16 is quadruple precision, and not C's long double. */
int MPIR_Type_match_size(int typeclass, int size, MPIR_Datatype **datatype)
{
    for (size_t i = COUNT_OF(KINDS); i-- > 0;) {
        MPIR_Datatype *type = MPIR_FIND(DATATYPE, KINDS[i].handle);
        if (KINDS[i].typeclass == typeclass && type->size == size) {
            *datatype = type;
            return MPI_SUCCESS;
        }
    }
    return MPIR_Error(MPI_ERR_ARG, "no datatype has typeclass %d and size %d", typeclass, size);
}

/* The same question always gets the same datatype, which is never freed. */
typedef struct Answer {
    struct Answer *next;
    int typeclass, precision, range;
    MPIR_Datatype *type;
} Answer;

/* The widest kind has 33 digits and a range of 4931, so the lists stay short. This is no tree of
 * tsearch, whose nodes valgrind would report as possibly lost. */
static Answer **list_for(int precision, int range)
{
    static Answer *lists[16384];
    const uint64_t digest = hash_number(hash_number(HASH_START, precision), range);
    return &lists[digest % COUNT_OF(lists)];
}

static const Answer *find_answer(int typeclass, int precision, int range)
{
    const Answer *answer = *list_for(precision, range);
    while (answer && (answer->typeclass != typeclass || answer->precision != precision ||
                      answer->range != range))
        answer = answer->next;
    return answer;
}

static MPIR_Datatype *narrowest_with(int typeclass, int precision, int range)
{
    for (const struct Kind *kind = KINDS; kind < KINDS + COUNT_OF(KINDS); kind++)
        if (kind->typeclass == typeclass && kind->precision >= precision && kind->range >= range)
            return MPIR_FIND(DATATYPE, kind->handle);
    return NULL;
}

static int add_answer(int typeclass, int precision, int range, const MPIR_Type_call *call)
{
    if (precision == MPI_UNDEFINED && range == MPI_UNDEFINED)
        return MPIR_Error(MPI_ERR_ARG, "neither a precision nor a range is given");
    MPIR_Datatype *kind = narrowest_with(typeclass, precision, range);
    if (!kind && precision == MPI_UNDEFINED)
        return MPIR_Error(MPI_ERR_ARG, "no kind has a range of %d", range);
    if (!kind)
        return MPIR_Error(MPI_ERR_ARG, "no kind has a precision of %d and that range", precision);

    MPIR_Datatype *type;
    TRY(MPIR_Datatype_alias(kind, call, &type));
    Answer *answer = malloc(sizeof *answer);
    if (!answer) {
        MPIR_Release(type);
        return MPIR_No_memory("a datatype");
    }
    Answer **list = list_for(precision, range);
    *answer = (Answer){*list, typeclass, precision, range, type};
    *list = answer;
    return MPI_SUCCESS;
}

static int select_kind(int typeclass, int precision, int range, const MPIR_Type_call *call,
                       MPIR_Datatype **type)
{
    if (!find_answer(typeclass, precision, range))
        TRY(add_answer(typeclass, precision, range, call));
    *type = find_answer(typeclass, precision, range)->type;
    return MPI_SUCCESS;
}

int MPIR_Type_create_f90_integer(int r, MPIR_Datatype **newtype)
{
    const MPIR_Argument numbers[] = {INTEGERS(1, &r)};
    const MPIR_Type_call call = MPIR_TYPE_CALL(MPI_COMBINER_F90_INTEGER, numbers, 0, NULL, false);
    return select_kind(MPI_TYPECLASS_INTEGER, MPI_UNDEFINED, r, &call, newtype);
}

int MPIR_Type_create_f90_real(int p, int r, MPIR_Datatype **newtype)
{
    const MPIR_Argument numbers[] = {INTEGERS(1, &p), INTEGERS(1, &r)};
    const MPIR_Type_call call = MPIR_TYPE_CALL(MPI_COMBINER_F90_REAL, numbers, 0, NULL, false);
    return select_kind(MPI_TYPECLASS_REAL, p, r, &call, newtype);
}

int MPIR_Type_create_f90_complex(int p, int r, MPIR_Datatype **newtype)
{
    const MPIR_Argument numbers[] = {INTEGERS(1, &p), INTEGERS(1, &r)};
    const MPIR_Type_call call = MPIR_TYPE_CALL(MPI_COMBINER_F90_COMPLEX, numbers, 0, NULL, false);
    return select_kind(MPI_TYPECLASS_COMPLEX, p, r, &call, newtype);
}

/* What a datatype's constructor was called with. */
#ifndef SLUICE_MPIR_RECIPE_H
#define SLUICE_MPIR_RECIPE_H

#include "mpi/datatype/draft.h"

/* The arrays in which MPI_Type_get_contents_c returns numbers. */
typedef enum MPIR_Sort {
    MPIR_SORT_INTEGER,
    MPIR_SORT_ADDRESS,
    MPIR_SORT_LARGE_COUNT,
    MPIR_SORTS
} MPIR_Sort;

typedef struct MPIR_Recipe {
    int combiner;
    MPI_Count lengths[MPIR_SORTS], type_count;
    MPIR_Datatype **types; /* references, in the same block of memory */
    MPI_Count numbers[];   /* sort after sort */
} MPIR_Recipe;

/* One numeric argument, or an array of them. The macros make one of each sort of parameter: an int
 * in both forms of the call, and an int or an MPI_Aint that is an MPI_Count in the large form. */
typedef struct MPIR_Argument {
    MPIR_Sort sort;
    MPI_Count length;
    const int *ints; /* either this, or */
    const MPI_Count *counts;
} MPIR_Argument;

#define INTEGERS(length, values)                \
    {                                           \
        MPIR_SORT_INTEGER, length, values, NULL \
    }
#define COUNTS(length, values)                  \
    {                                           \
        MPIR_SORT_INTEGER, length, NULL, values \
    }
#define ADDRESSES(length, values)               \
    {                                           \
        MPIR_SORT_ADDRESS, length, NULL, values \
    }

/* A constructor's arguments while it runs. The recipe is a lasting copy of them. */
typedef struct MPIR_Type_call {
    int combiner;
    size_t argument_count;
    const MPIR_Argument *arguments;
    MPI_Count type_count;
    MPIR_Datatype *const *types;
    bool is_large;
    int dimensions; /* of a subarray or a distributed array; otherwise 0 */
} MPIR_Type_call;

#define MPIR_TYPE_CALL(combiner, arguments, type_count, types, is_large)         \
    {                                                                            \
        combiner, COUNT_OF(arguments), arguments, type_count, types, is_large, 0 \
    }

/* Fails if the datatype would be nested too deep. */
int MPIR_Type_call_check_depth(const MPIR_Type_call *call);
/* Finishes the draft, notes the call in it, and gives the program the datatype. */
int MPIR_Draft_publish(MPIR_Draft *draft, const MPIR_Type_call *call, MPIR_Datatype **newtype);
/* Gives the program a datatype that is like `original` in all but its recipe. */
int MPIR_Datatype_alias(MPIR_Datatype *original, const MPIR_Type_call *call, MPIR_Datatype **alias);

/* The datatypes for Fortran's kinds count as predefined, though they have recipes. */
static inline bool MPIR_Recipe_is_predefined(const MPIR_Recipe *recipe)
{
    return recipe->combiner == MPI_COMBINER_F90_INTEGER ||
           recipe->combiner == MPI_COMBINER_F90_REAL ||
           recipe->combiner == MPI_COMBINER_F90_COMPLEX;
}

#endif

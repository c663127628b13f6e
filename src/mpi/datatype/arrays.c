/* The constructors for parts of multidimensional arrays. Both start from one element and go through
 * the dimensions, the fastest first, wrapping what they have so far in the next one. */
#include "generated/datatype.h"
#include "mpi/core/error.h"
#include "mpi/datatype/recipe.h"

/* What is taken of a dimension's `size` indices: `length` of them in each `period`, from `first`
 * on and up to `end`, which may cut the last lot short. */
typedef struct Slice {
    MPI_Count size, first, end, length, period;
} Slice;

/* A draft of `count` neighbouring indices of `inner`. */
static MPIR_Draft draft_row(MPI_Count count, MPIR_Datatype *inner)
{
    MPIR_Draft row = MPIR_Draft_begin(1);
    MPIR_Draft_add(&row, 0, count, inner);
    return row;
}

/* Replaces a draft by that of the next dimension, whose extent spans all of its indices. */
static void wrap(MPIR_Draft *draft, const Slice *slice)
{
    MPIR_Datatype *inner;
    const int error = MPIR_Draft_finish(draft, &inner);
    *draft = MPIR_Draft_begin(2);
    if (error) {
        draft->error = error;
        return;
    }
    const MPI_Aint unit = inner->extent, extent = MPIR_Draft_multiply(draft, slice->size, unit);
    if (!draft->error && slice->first < slice->end) {
        const MPI_Count earlier_lots = (slice->end - slice->first - 1) / slice->period;
        const MPI_Count last = slice->first + earlier_lots * slice->period;
        const MPI_Count last_length = (MPI_Count)size_min(slice->length, slice->end - last);
        const MPI_Count full_lots = earlier_lots + (last_length == slice->length);
        const MPI_Aint stride = full_lots > 1 ? slice->period * unit : 0;
        MPIR_Draft lot = draft_row(full_lots > 0 ? slice->length : 0, inner);
        MPIR_Draft_nest(draft, slice->first * unit, full_lots, stride, &lot);
        if (last_length < slice->length)
            MPIR_Draft_add(draft, last * unit, last_length, inner);
    }
    MPIR_Draft_resize(draft, 0, extent);
    MPIR_Release(inner);
}

static int check_shape(int ndims, int order)
{
    if (ndims == 0)
        return MPIR_Bad_value(MPI_ERR_ARG, "ndims", -1, ndims, "must be positive");
    if (order != MPI_ORDER_C && order != MPI_ORDER_FORTRAN)
        return MPIR_Bad_value(MPI_ERR_ARG, "order", -1, order,
                              "must be MPI_ORDER_C or MPI_ORDER_FORTRAN");
    return MPI_SUCCESS;
}

static int nth_fastest(int n, int ndims, int order)
{
    return order == MPI_ORDER_FORTRAN ? n : ndims - 1 - n;
}

/* ---- Subarrays ---- */

int MPIR_Type_create_subarray(int ndims, const MPI_Count sizes[], const MPI_Count subsizes[],
                              const MPI_Count starts[], int order, MPIR_Datatype *oldtype,
                              MPIR_Datatype **newtype, bool is_large)
{
    TRY(check_shape(ndims, order));
    for (int d = 0; d < ndims; d++)
        if (subsizes[d] > sizes[d] - starts[d])
            return MPIR_Error(MPI_ERR_ARG,
                              "in dimension %d, a subarray of %lld from %lld on does not fit the "
                              "array's size, %lld",
                              d, (long long)subsizes[d], (long long)starts[d], (long long)sizes[d]);

    const MPIR_Argument numbers[] = {INTEGERS(1, &ndims), COUNTS(ndims, sizes),
                                     COUNTS(ndims, subsizes), COUNTS(ndims, starts),
                                     INTEGERS(1, &order)};
    MPIR_Type_call call = MPIR_TYPE_CALL(MPI_COMBINER_SUBARRAY, numbers, 1, &oldtype, is_large);
    call.dimensions = ndims;
    TRY(MPIR_Type_call_check_depth(&call));
    MPIR_Draft draft = draft_row(1, oldtype);
    for (int n = 0; n < ndims; n++) {
        const int d = nth_fastest(n, ndims, order);
        wrap(&draft, &(Slice){sizes[d], starts[d], starts[d] + subsizes[d], subsizes[d], sizes[d]});
    }
    return MPIR_Draft_publish(&draft, &call, newtype);
}

/* ---- Distributed arrays ---- */

static MPI_Count divide_up(MPI_Count a, MPI_Count b)
{
    return a / b + (a % b != 0);
}

/* a * b, or `limit` if that is less. */
static MPI_Count product_up_to(MPI_Count limit, MPI_Count a, MPI_Count b)
{
    MPI_Count product;
    return __builtin_mul_overflow(a, b, &product) || product > limit ? limit : product;
}

static int check_distribution(int d, MPI_Count gsize, int distrib, int darg, int psize)
{
    if (distrib == MPI_DISTRIBUTE_NONE)
        return psize == 1 ? MPI_SUCCESS
                          : MPIR_Bad_value(MPI_ERR_ARG, "array_of_psizes", d, psize,
                                           "must be 1 in a dimension that is not distributed");
    if (distrib != MPI_DISTRIBUTE_BLOCK && distrib != MPI_DISTRIBUTE_CYCLIC)
        return MPIR_Bad_value(MPI_ERR_ARG, "array_of_distribs", d, distrib,
                              "must be MPI_DISTRIBUTE_BLOCK, _CYCLIC or _NONE");
    if (darg == MPI_DISTRIBUTE_DFLT_DARG)
        return MPI_SUCCESS;
    if (darg <= 0)
        return MPIR_Bad_value(MPI_ERR_ARG, "array_of_dargs", d, darg,
                              "must be positive or MPI_DISTRIBUTE_DFLT_DARG");
    if (distrib == MPI_DISTRIBUTE_BLOCK && (MPI_Count)darg * psize < gsize)
        return MPIR_Bad_value(MPI_ERR_ARG, "array_of_dargs", d, darg,
                              "is too small for one block a process to cover the dimension");
    return MPI_SUCCESS;
}

static int check_grid(int size, int rank, int ndims, const int psizes[])
{
    if (rank < 0 || rank >= size)
        return MPIR_Bad_rank(MPI_ERR_RANK, "rank", rank, size);
    MPI_Count processes = 1;
    for (int d = 0; d < ndims; d++)
        processes = product_up_to(INT64_MAX, processes, psizes[d]);
    if (processes != size)
        return MPIR_Error(MPI_ERR_ARG, "array_of_psizes makes a grid of %lld, but size is %d",
                          (long long)processes, size);
    return MPI_SUCCESS;
}

/* The grid of processes is in C's order, whatever the array's. `faster` is how many processes the
 * array's faster dimensions have together. */
static int coordinate_of(int rank, int size, int psize, int faster, int order)
{
    const int later = order == MPI_ORDER_C ? faster : size / faster / psize;
    return rank / later % psize;
}

/* Every distribution is a cyclic one, if its blocks are long enough. */
static Slice share_of(int coordinate, MPI_Count gsize, int distrib, int darg, int psize)
{
    MPI_Count length = darg;
    if (distrib == MPI_DISTRIBUTE_NONE || darg == MPI_DISTRIBUTE_DFLT_DARG)
        length = distrib == MPI_DISTRIBUTE_CYCLIC ? 1 : divide_up(gsize, psize);
    return (Slice){.size = gsize,
                   .first = product_up_to(gsize, length, coordinate),
                   .end = gsize,
                   .length = length,
                   .period = product_up_to(gsize, length, psize)};
}

int MPIR_Type_create_darray(int size, int rank, int ndims, const MPI_Count gsizes[],
                            const int distribs[], const int dargs[], const int psizes[], int order,
                            MPIR_Datatype *oldtype, MPIR_Datatype **newtype, bool is_large)
{
    TRY(check_shape(ndims, order));
    TRY(check_grid(size, rank, ndims, psizes));
    for (int d = 0; d < ndims; d++)
        TRY(check_distribution(d, gsizes[d], distribs[d], dargs[d], psizes[d]));

    const MPIR_Argument numbers[] = {INTEGERS(1, &size),        INTEGERS(1, &rank),
                                     INTEGERS(1, &ndims),       COUNTS(ndims, gsizes),
                                     INTEGERS(ndims, distribs), INTEGERS(ndims, dargs),
                                     INTEGERS(ndims, psizes),   INTEGERS(1, &order)};
    MPIR_Type_call call = MPIR_TYPE_CALL(MPI_COMBINER_DARRAY, numbers, 1, &oldtype, is_large);
    call.dimensions = ndims;
    TRY(MPIR_Type_call_check_depth(&call));
    MPIR_Draft draft = draft_row(1, oldtype);
    for (int n = 0, faster = 1; n < ndims; n++) {
        const int d = nth_fastest(n, ndims, order);
        const int coordinate = coordinate_of(rank, size, psizes[d], faster, order);
        faster *= psizes[d];
        const Slice share = share_of(coordinate, gsizes[d], distribs[d], dargs[d], psizes[d]);
        wrap(&draft, &share);
    }
    return MPIR_Draft_publish(&draft, &call, newtype);
}

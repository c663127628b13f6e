/* MPI_Dims_create. Of all the ways to factor a number, it takes the one whose largest and smallest
 * factors are closest. Of equals, it takes the one whose small factors are largest. */
#include <limits.h>
#include <string.h>

#include "generated/topo.h"
#include "mpi/core/error.h"

/* No int has more divisors, or this many factors above 1. */
enum { MOST_DIVISORS = 1600, MOST_FACTORS = 31 };

typedef struct Search {
    int divisors[MOST_DIVISORS], divisor_count; /* rising */
    int factor_count;
    int tried[MOST_FACTORS], best[MOST_FACTORS]; /* falling */
    int best_spread;
} Search;

static void list_divisors(Search *search, int number)
{
    int count = 0;
    for (int divisor = 1; divisor <= number / divisor; divisor++)
        if (number % divisor == 0)
            search->divisors[count++] = divisor;
    for (int i = count - 1; i >= 0; i--)
        if (number / search->divisors[i] != search->divisors[i])
            search->divisors[count++] = number / search->divisors[i];
    search->divisor_count = count;
}

/* Exact up to INT_MAX; beyond that, just something larger. */
static int64_t power(int base, int exponent)
{
    int64_t result = 1;
    for (; exponent > 0 && result <= INT_MAX; exponent--)
        result *= base;
    return result;
}

static void keep_if_better(Search *search)
{
    int place = search->factor_count - 1;
    const int spread = search->tried[0] - search->tried[place];
    while (place > 0 && search->tried[place] == search->best[place])
        place--;
    if (spread < search->best_spread ||
        (spread == search->best_spread && search->tried[place] > search->best[place])) {
        search->best_spread = spread;
        memcpy(search->best, search->tried, sizeof search->best);
    }
}

/* Tries the ways to write `rest` as the factors from `place` on, none of them above `limit`. */
static void try_factors(Search *search, int place, int rest, int limit)
{
    const int left = search->factor_count - place;
    if (left == 0) {
        keep_if_better(search);
        return;
    }
    for (int i = 0; i < search->divisor_count && search->divisors[i] <= limit; i++) {
        const int factor = search->tried[place] = search->divisors[i];
        if (rest % factor != 0 || power(factor, left) < rest)
            continue;
        /* To match the best so far, every factor has to be at least this. */
        const int least = search->tried[0] - search->best_spread;
        if (least <= 1 || (factor >= least && power(least, left - 1) <= rest / factor))
            try_factors(search, place + 1, rest / factor, factor);
    }
}

int MPIR_Dims_create(int nnodes, int ndims, int dims[])
{
    if (nnodes <= 0)
        return MPIR_Error(MPI_ERR_ARG, "nnodes is %d, and must be positive", nnodes);
    if (ndims < 0)
        return MPIR_Error(MPI_ERR_DIMS, "ndims is %d, and must not be negative", ndims);
    int rest = nnodes, open = 0;
    for (int i = 0; i < ndims; i++) {
        if (dims[i] < 0)
            return MPIR_Error(MPI_ERR_DIMS, "dims[%d] is %d, and must not be negative", i, dims[i]);
        if (dims[i] == 0)
            open++;
        else if (rest % dims[i] == 0)
            rest /= dims[i];
        else
            return MPIR_Error(MPI_ERR_DIMS,
                              "nnodes is %d, which the product of dims does not divide", nnodes);
    }
    if (open == 0 && rest != 1)
        return MPIR_Error(MPI_ERR_DIMS, "nnodes is %d, but dims multiply to %d and none is 0",
                          nnodes, nnodes / rest);
    if (open == 0)
        return MPI_SUCCESS;

    Search search = {.factor_count = open < MOST_FACTORS ? open : MOST_FACTORS,
                     .best_spread = INT_MAX};
    list_divisors(&search, rest);
    try_factors(&search, 0, rest, rest);
    for (int i = 0, place = 0; i < ndims; i++)
        if (dims[i] == 0)
            dims[i] = place < MOST_FACTORS ? search.best[place++] : 1;
    return MPI_SUCCESS;
}

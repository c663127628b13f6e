// MPI_Dims_create finds the most balanced grid, keeps the sizes that are given, and refuses what
// cannot be.
// test:
#include <limits.h>

#include "support/check.h"

static int least_spread_of_three(int number)
{
    int least = INT_MAX;
    for (int small = 1; small * small * small <= number; small++)
        for (int middle = small; small * middle * middle <= number; middle++)
            if (number % (small * middle) == 0 && number / (small * middle) - small < least)
                least = number / (small * middle) - small;
    return least;
}

/* Returns the spread. */
static int factor(int number, int count)
{
    int dims[40] = {0};
    MPI_Dims_create(number, count, dims);
    long long product = 1;
    for (int i = 0; i < count; i++) {
        CHECK(i == 0 || dims[i] <= dims[i - 1]);
        product *= dims[i];
    }
    CHECK_EQ(product, number);
    return dims[0] - dims[count - 1];
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    for (int number = 1; number < 3000; number++)
        CHECK_EQ(factor(number, 3), least_spread_of_three(number));
    for (int count = 1; count <= 40; count++) {
        factor(2095133040, count); /* the int with the most divisors */
        CHECK_EQ(factor(INT_MAX, count), count > 1 ? INT_MAX - 1 : 0);
    }
    CHECK_EQ(factor(1 << 30, 30), 0);

    int given[] = {0, 3, 0};
    MPI_Dims_create(60, 3, given);
    CHECK(given[0] == 5 && given[1] == 3 && given[2] == 4);
    CHECK_EQ(MPI_Dims_create(1, 0, NULL), MPI_SUCCESS);

    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
    CHECK_ERROR(MPI_Dims_create(7, 2, (int[]){0, 3}), MPI_ERR_DIMS, "does not divide");
    CHECK_ERROR(MPI_Dims_create(12, 2, (int[]){2, 3}), MPI_ERR_DIMS, "multiply to 6");
    CHECK_ERROR(MPI_Dims_create(4, 2, (int[]){0, -2}), MPI_ERR_DIMS, "dims[1] is -2");
    CHECK_ERROR(MPI_Dims_create(0, 1, (int[]){0}), MPI_ERR_ARG, "nnodes is 0");
    return MPI_Finalize();
}

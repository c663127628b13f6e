/* Random distributed arrays: each process must get exactly the cells that are dealt to it. */
// test: ranks=1
#include "../support/check.h"

enum { DIMS = 3, LONGEST = 11, MOST_CELLS = LONGEST * LONGEST * LONGEST };

typedef struct Array {
    int sizes[DIMS], distribs[DIMS], dargs[DIMS], grid[DIMS];
    int block[DIMS]; /* how many indices are dealt at a time */
    int order, cells, processes;
} Array;

static Array array_random(uint64_t *seed)
{
    const int distribs[] = {MPI_DISTRIBUTE_NONE, MPI_DISTRIBUTE_BLOCK, MPI_DISTRIBUTE_CYCLIC};
    Array array = {.order = random_below(seed, 2) ? MPI_ORDER_C : MPI_ORDER_FORTRAN,
                   .cells = 1,
                   .processes = 1};
    for (int d = 0; d < DIMS; d++) {
        const int distrib = array.distribs[d] = distribs[random_below(seed, 3)];
        array.cells *= array.sizes[d] = 1 + random_below(seed, LONGEST);
        array.grid[d] = distrib == MPI_DISTRIBUTE_NONE ? 1 : 1 + random_below(seed, 3);
        array.processes *= array.grid[d];
        const int even_share = (array.sizes[d] + array.grid[d] - 1) / array.grid[d];
        const int extra = random_below(seed, 2) * random_below(seed, 5);
        array.block[d] = (distrib == MPI_DISTRIBUTE_CYCLIC ? 1 : even_share) + extra;
        array.dargs[d] = extra ? array.block[d] : MPI_DISTRIBUTE_DFLT_DARG;
    }
    return array;
}

static int owner_of(const Array *array, int cell)
{
    int index[DIMS], owner = 0;
    for (int n = 0; n < DIMS; n++) {
        const int d = array->order == MPI_ORDER_C ? DIMS - 1 - n : n;
        index[d] = cell % array->sizes[d];
        cell /= array->sizes[d];
    }
    for (int d = 0; d < DIMS; d++)
        owner = owner * array->grid[d] + index[d] / array->block[d] % array->grid[d];
    return owner;
}

static void check_share(const Array *array, int rank, const int *numbers)
{
    MPI_Datatype type;
    MPI_Type_create_darray(array->processes, rank, DIMS, array->sizes, array->distribs,
                           array->dargs, array->grid, array->order, MPI_INT, &type);
    MPI_Type_commit(&type);
    MPI_Aint lb, extent;
    MPI_Type_get_extent(type, &lb, &extent);
    CHECK_EQ(lb, 0);
    CHECK_EQ(extent, array->cells * sizeof(int));

    int share[MOST_CELLS], position = 0, count = 0;
    MPI_Pack(numbers, 1, type, share, sizeof share, &position, MPI_COMM_SELF);
    for (int cell = 0; cell < array->cells; cell++)
        if (owner_of(array, cell) == rank)
            CHECK_EQ(share[count++], cell);
    CHECK_EQ(position, count * sizeof(int));
    MPI_Type_free(&type);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    int numbers[MOST_CELLS];
    for (int cell = 0; cell < MOST_CELLS; cell++)
        numbers[cell] = cell;
    uint64_t seed = 1;
    for (int round = 0; round < 1000; round++) {
        const Array array = array_random(&seed);
        for (int rank = 0; rank < array.processes; rank++)
            check_share(&array, rank, numbers);
    }
    return MPI_Finalize();
}

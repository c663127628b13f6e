// A grid of 3 by 2, periodic in its second dimension, with one rank left over.
// test: ranks=7 layouts=shm
#include "support/check.h"

static const int dims[] = {3, 2}, periods[] = {false, true};

static void check_queries(MPI_Comm grid)
{
    const int rank = world_rank(), row = rank / 2, column = rank % 2;
    int kind, count, got_dims[2], got_periods[2], coords[2], found, source, dest;
    MPI_Topo_test(grid, &kind);
    MPI_Cartdim_get(grid, &count);
    CHECK(kind == MPI_CART && count == 2);
    MPI_Cart_get(grid, 2, got_dims, got_periods, coords);
    CHECK(!memcmp(got_dims, dims, sizeof dims) && !memcmp(got_periods, periods, sizeof periods));
    CHECK(coords[0] == row && coords[1] == column);
    MPI_Cart_coords(grid, 5 - rank, 2, coords);
    CHECK(coords[0] == 2 - row && coords[1] == 1 - column);
    MPI_Cart_rank(grid, (int[]){row, column - 6}, &found);
    CHECK_EQ(found, rank);

    MPI_Cart_shift(grid, 0, 2, &source, &dest);
    CHECK_EQ(source, row == 2 ? column : MPI_PROC_NULL);
    CHECK_EQ(dest, row == 0 ? 4 + column : MPI_PROC_NULL);
    MPI_Cart_shift(grid, 1, -2147483647, &source, &dest);
    CHECK(source == (rank ^ 1) && dest == (rank ^ 1));
}

static void check_part(MPI_Comm grid, const int kept[], int dimensions, int size, int rank)
{
    MPI_Comm part;
    int got, part_dims[2], part_periods[2], coords[2];
    MPI_Cart_sub(grid, kept, &part);
    MPI_Comm_size(part, &got);
    CHECK_EQ(got, size);
    MPI_Cartdim_get(part, &got);
    CHECK_EQ(got, dimensions);
    MPI_Cart_get(part, 2, part_dims, part_periods, coords);
    if (dimensions == 1)
        CHECK(part_dims[0] == size && part_periods[0] == kept[1] && coords[0] == rank);
    MPI_Comm_free(&part);
}

static void check_refusals(MPI_Comm grid)
{
    int result[2];
    MPI_Comm comm = grid;
    CHECK_ERROR(MPI_Cart_create(grid, 2, (int[]){3, 3}, periods, 0, &comm), MPI_ERR_DIMS,
                "9 ranks");
    CHECK(comm == MPI_COMM_NULL);
    CHECK_ERROR(MPI_Cart_create(grid, 1, (int[]){0}, periods, 0, &comm), MPI_ERR_DIMS, "dims[0]");
    CHECK_ERROR(MPI_Cart_rank(grid, (int[]){3, 0}, result), MPI_ERR_ARG, "coords[0] is 3");
    CHECK_ERROR(MPI_Cart_coords(grid, 6, 2, result), MPI_ERR_RANK, "rank");
    CHECK_ERROR(MPI_Cart_coords(grid, 0, 1, result), MPI_ERR_ARG, "maxdims is 1");
    CHECK_ERROR(MPI_Cart_shift(grid, 2, 1, result, result + 1), MPI_ERR_DIMS, "direction is 2");
    CHECK_ERROR(MPI_Cartdim_get(MPI_COMM_WORLD, result), MPI_ERR_TOPOLOGY, "no topology");
    CHECK_ERROR(MPI_Graphdims_get(grid, result, result + 1), MPI_ERR_TOPOLOGY, "a Cartesian");
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    int kind, mapped;
    MPI_Topo_test(MPI_COMM_WORLD, &kind);
    CHECK_EQ(kind, MPI_UNDEFINED);
    MPI_Cart_map(MPI_COMM_WORLD, 2, dims, periods, &mapped);
    CHECK_EQ(mapped, world_rank() < 6 ? world_rank() : MPI_UNDEFINED);

    MPI_Comm original, grid;
    MPI_Cart_create(MPI_COMM_WORLD, 2, dims, periods, true, &original);
    CHECK_EQ(original == MPI_COMM_NULL, world_rank() == 6);
    if (original != MPI_COMM_NULL) {
        /* A duplicate keeps the topology when the original is gone. */
        MPI_Comm_dup(original, &grid);
        MPI_Comm_free(&original);
        check_queries(grid);
        check_part(grid, (int[]){true, false}, 1, 3, world_rank() / 2);
        check_part(grid, (int[]){false, true}, 1, 2, world_rank() % 2);
        check_part(grid, (int[]){false, false}, 0, 1, 0);
        check_refusals(grid);
        MPI_Comm_free(&grid);
    }
    return MPI_Finalize();
}

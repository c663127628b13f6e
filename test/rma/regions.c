/* Long accesses reach each region of a dynamic window, also past the number that neighbours can
 * see. Once a region is detached they are refused, and touch nothing. */
// test: ranks=2
#include "../support/check.h"

enum { REGIONS = 80, COUNT = 2048, GAP = 16 };

static int memory[REGIONS][COUNT + GAP], values[COUNT + 1], seen[COUNT];
static MPI_Aint starts[REGIONS];
static MPI_Win win;

static int put(int region, int count)
{
    const int error = MPI_Put(values, count, MPI_INT, 1, starts[region], count, MPI_INT, win);
    return error ? error : MPI_Win_flush(1, win);
}

static void access_region(int region, int value, bool is_attached)
{
    for (int i = 0; i < COUNT_OF(values); i++)
        values[i] = value;
    CHECK_ERROR(put(region, COUNT + 1), MPI_ERR_RMA_RANGE, "rank 1");
    if (!is_attached) {
        CHECK_ERROR(put(region, COUNT), MPI_ERR_RMA_RANGE, "rank 1");
        return;
    }
    CHECK_EQ(put(region, COUNT), MPI_SUCCESS);
    MPI_Get(seen, COUNT, MPI_INT, 1, starts[region], COUNT, MPI_INT, win);
    CHECK_EQ(MPI_Win_flush(1, win), MPI_SUCCESS);
    CHECK(memcmp(seen, values, sizeof seen) == 0);
}

/* Every `step`th region is attached, and gets `step` as its value. The others keep their 1. */
static void access_all(int step)
{
    MPI_Barrier(MPI_COMM_WORLD);
    for (int region = 0; world_rank() == 0 && region < REGIONS; region++)
        access_region(region, step, region % step == 0);
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Win_sync(win);
    for (int region = 0; world_rank() == 1 && region < REGIONS; region++)
        for (int i = 0; i < COUNT + GAP; i++)
            CHECK_EQ(memory[region][i], i >= COUNT ? 0 : region % step == 0 ? step : 1);
}

int main(void)
{
    MPI_Init(NULL, NULL);
    MPI_Win_create_dynamic(MPI_INFO_NULL, MPI_COMM_WORLD, &win);
    MPI_Win_set_errhandler(win, MPI_ERRORS_RETURN);
    for (int region = 0; region < REGIONS; region++) {
        CHECK_EQ(MPI_Win_attach(win, memory[region], COUNT * sizeof(int)), MPI_SUCCESS);
        MPI_Get_address(memory[region], &starts[region]);
    }
    MPI_Bcast(starts, REGIONS, MPI_AINT, 1, MPI_COMM_WORLD);
    MPI_Win_lock_all(0, win);
    access_all(1);
    for (int region = 1; region < REGIONS; region += 2)
        CHECK_EQ(MPI_Win_detach(win, memory[region]), MPI_SUCCESS);
    access_all(2);
    MPI_Win_unlock_all(win);
    MPI_Win_free(&win);
    return MPI_Finalize();
}

/* On a node, a passive target that makes no MPI call delays nobody. With a progress thread that
 * holds for every window, and between nodes too. With the argument "crowded", from crowded.sh, it
 * holds for single accumulates on every window. */
// test: ranks=2 layouts=shm
// test: ranks=2 abis=mpich layouts=shm,ucx env=SLUICE_PROGRESS_THREAD=1 unsanitized
#include <sched.h>
#include <stdatomic.h>

#include "window.h"

static void accumulate_without_the_target(int flavor)
{
    Window window = window_new(flavor, sizeof(atomic_int));
    int previous;
    for (int i = 0; world_rank() == 1 && i < 100; i++) {
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, window.win);
        MPI_Fetch_and_op(&(int){1}, &previous, MPI_INT, 0, window.starts[0], MPI_SUM, window.win);
        MPI_Win_unlock(0, window.win);
        CHECK_EQ(previous, i);
    }
    while (world_rank() == 0 && atomic_load((atomic_int *)window.memory) < 100)
        sched_yield();
    window_free(&window);
}

static void put_without_the_target(void)
{
    Window window = window_new(MPI_WIN_FLAVOR_CREATE, sizeof(atomic_int));
    int previous;
    for (int i = 0; world_rank() == 1 && i < 100; i++) {
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, window.win);
        MPI_Get(&previous, 1, MPI_INT, 0, 0, 1, MPI_INT, window.win);
        MPI_Win_flush(0, window.win);
        CHECK_EQ(previous++, i);
        MPI_Put(&previous, 1, MPI_INT, 0, 0, 1, MPI_INT, window.win);
        MPI_Win_unlock(0, window.win);
    }
    while (world_rank() == 0 && atomic_load((atomic_int *)window.memory) < 100)
        sched_yield();
    window_free(&window);
}

/* Checks that `count` ints at each rank's base are its number, by plain loads. */
static void check_neighbours(MPI_Win win, int count)
{
    for (int rank = 0; rank < 2; rank++) {
        MPI_Aint size, unit;
        const int *values;
        MPI_Win_shared_query_c(win, rank, &size, &unit, &values);
        CHECK(size == count * (MPI_Aint)sizeof(int) && unit == sizeof(int));
        CHECK(values[0] == rank && values[count - 1] == rank);
    }
}

static void share_by_loads_and_stores(void)
{
    enum { COUNT = 3 };
    MPI_Win win;
    int *own, *first, unit;
    MPI_Aint size;
    MPI_Win_allocate_shared(COUNT * sizeof(int), sizeof(int), MPI_INFO_NULL, MPI_COMM_WORLD, &own,
                            &win);
    own[0] = own[COUNT - 1] = world_rank();
    MPI_Win_fence(0, win);
    check_neighbours(win, COUNT);
    MPI_Win_shared_query(win, MPI_PROC_NULL, &size, &unit, &first);
    CHECK(own == first + COUNT * world_rank());
    MPI_Win_free(&win);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    if (getenv("SLUICE_PROGRESS_THREAD")) {
        for (int f = 0; f < COUNT_OF(FLAVORS); f++)
            accumulate_without_the_target(FLAVORS[f]);
        return MPI_Finalize();
    }
    accumulate_without_the_target(MPI_WIN_FLAVOR_ALLOCATE);
    share_by_loads_and_stores();
    const bool is_complete = kernel_copies();
    for (int f = 0; is_complete && argc > 1 && f < COUNT_OF(FLAVORS); f++)
        accumulate_without_the_target(FLAVORS[f]);
    if (is_complete)
        put_without_the_target();
    else
        puts("the kernel forbids copies between processes, so created windows were not tried");
    MPI_Finalize();
    return is_complete ? 0 : 77;
}

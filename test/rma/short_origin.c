/* MPI_Get_accumulate fetches all of the target's values, however few the origin has. */
// test: ranks=2
#include "window.h"

enum { VALUES = 20000, CELLS = 2 * VALUES };
static int ones[VALUES], result[CELLS];

/* The target's and the result's values lie `stride` cells apart. */
static void add_to_first(const Window *window, int count, int stride)
{
    int *cells = window->memory;
    for (int i = 0; i < CELLS; i++)
        cells[i] = i, result[i] = -1;
    window_meet(window);
    MPI_Barrier(MPI_COMM_WORLD);

    MPI_Datatype all;
    MPI_Type_vector(VALUES, 1, stride, MPI_INT, &all);
    MPI_Type_commit(&all);
    const int peer = rank_after(1);
    MPI_Win_lock(MPI_LOCK_SHARED, peer, 0, window->win);
    MPI_Get_accumulate(ones, count, MPI_INT, result, 1, all, peer, window->starts[peer], 1, all,
                       MPI_SUM, window->win);
    MPI_Win_unlock(peer, window->win);
    MPI_Type_free(&all);
    window_meet(window);

    for (int i = 0; i < CELLS; i++) {
        CHECK_EQ(result[i], i % stride == 0 && i / stride < VALUES ? i : -1);
        CHECK_EQ(cells[i], i + (i % stride == 0 && i / stride < count));
    }
}

int main(void)
{
    MPI_Init(NULL, NULL);
    for (int i = 0; i < VALUES; i++)
        ones[i] = 1;
    const int counts[] = {0, 3, VALUES / 2, VALUES - 1};
    for (int f = 0; f < COUNT_OF(FLAVORS); f++) {
        Window window = window_new(FLAVORS[f], CELLS * sizeof(int));
        for (int c = 0; c < COUNT_OF(counts); c++)
            for (int stride = 1; stride <= 2; stride++)
                add_to_first(&window, counts[c], stride);
        window_free(&window);
    }
    return MPI_Finalize();
}

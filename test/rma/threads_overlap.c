/* Each thread has its own window, but the windows overlap on rank 0, and no
 * addition is lost. At the end rank 0 only waits on another communicator, and must still serve. */
// test: ranks=1,3
#include <pthread.h>

#include "window.h"

enum { THREADS = 4, TURNS = 150, COUNT = 500 };

static int counters[2 * COUNT], ones[COUNT];
/* Each window has COUNT counters. The first two do not overlap until the third joins them. */
static const struct {
    int first;
    bool is_dynamic;
} PARTS[THREADS] = {{0, false}, {COUNT, true}, {COUNT / 2, false}, {COUNT / 4, true}};
static MPI_Win wins[THREADS];
static MPI_Aint starts[THREADS];

static void *add(void *argument)
{
    const intptr_t t = (intptr_t)argument;
    for (int turn = 0; turn < TURNS; turn++) {
        MPI_Win_lock(MPI_LOCK_SHARED, 0, 0, wins[t]);
        MPI_Accumulate(ones, COUNT, MPI_INT, 0, starts[t], COUNT, MPI_INT, MPI_SUM, wins[t]);
        MPI_Win_unlock(0, wins[t]);
    }
    return NULL;
}

static void add_in_threads(void)
{
    pthread_t threads[THREADS];
    for (intptr_t t = 0; t < THREADS; t++)
        CHECK_EQ(pthread_create(&threads[t], NULL, add, (void *)t), 0);
    for (int t = 0; t < THREADS; t++)
        pthread_join(threads[t], NULL);
}

static void make_window(int t)
{
    int *base = counters + PARTS[t].first;
    if (!PARTS[t].is_dynamic) {
        MPI_Win_create(base, sizeof ones, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &wins[t]);
        return;
    }
    MPI_Win_create_dynamic(MPI_INFO_NULL, MPI_COMM_WORLD, &wins[t]);
    MPI_Win_attach(wins[t], base, sizeof ones);
    MPI_Get_address(base, &starts[t]);
    MPI_Bcast(&starts[t], 1, MPI_AINT, 0, MPI_COMM_WORLD);
}

int main(int argc, char **argv)
{
    int provided;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &provided);
    CHECK_EQ(provided, MPI_THREAD_MULTIPLE);
    for (int i = 0; i < COUNT; i++)
        ones[i] = 1;
    for (int t = 0; t < THREADS; t++)
        make_window(t);
    add_in_threads();
    MPI_Barrier(MPI_COMM_WORLD);
    if (world_rank() != 0)
        add_in_threads();
    MPI_Barrier(MPI_COMM_WORLD);
    for (int t = 0; t < THREADS; t++)
        MPI_Win_free(&wins[t]);

    for (int i = 0; world_rank() == 0 && i < COUNT_OF(counters); i++) {
        int windows = 0;
        for (int t = 0; t < THREADS; t++)
            windows += PARTS[t].first <= i && i < PARTS[t].first + COUNT;
        CHECK_EQ(counters[i], windows * TURNS * (2 * world_size() - 1));
    }
    return MPI_Finalize();
}

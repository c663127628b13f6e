/* Threads that access and flush one window at once. */
// test: ranks=2
#include <pthread.h>

#include "window.h"

enum { THREADS = 3, TURNS = 100, LENGTH = 3000 };

static Window window;

/* The window has a counter, and then a row for each thread. */
static void *work(void *argument)
{
    const int target = rank_after(1);
    const MPI_Aint counter = window.starts[target];
    const MPI_Aint row = counter + (1 + (intptr_t)argument * LENGTH) * (MPI_Aint)sizeof(int);
    for (int turn = 1; turn <= TURNS; turn++) {
        int out[LENGTH] = {turn}, in[LENGTH], previous;
        const int length = turn % 2 ? LENGTH : 1;
        out[length - 1] = turn;
        MPI_Put(out, length, MPI_INT, target, row, length, MPI_INT, window.win);
        MPI_Win_flush(target, window.win);
        MPI_Get(in, length, MPI_INT, target, row, length, MPI_INT, window.win);
        MPI_Fetch_and_op(&(int){1}, &previous, MPI_INT, target, counter, MPI_SUM, window.win);
        MPI_Win_flush(target, window.win);
        CHECK(in[0] == turn && in[length - 1] == turn);
    }
    return NULL;
}

int main(int argc, char **argv)
{
    int provided;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &provided);
    CHECK_EQ(provided, MPI_THREAD_MULTIPLE);
    for (int f = 0; f < COUNT_OF(FLAVORS); f++) {
        window = window_new(FLAVORS[f], (1 + THREADS * LENGTH) * sizeof(int));
        pthread_t threads[THREADS];
        MPI_Win_lock_all(0, window.win);
        for (intptr_t t = 0; t < THREADS; t++)
            CHECK_EQ(pthread_create(&threads[t], NULL, work, (void *)t), 0);
        for (int t = 0; t < THREADS; t++)
            pthread_join(threads[t], NULL);
        MPI_Win_unlock_all(window.win);
        window_meet(&window);
        CHECK_EQ(*(int *)window.memory, THREADS * TURNS);
        window_free(&window);
    }
    return MPI_Finalize();
}

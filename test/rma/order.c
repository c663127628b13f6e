/* A get or a put comes after the same origin's accumulates, once those are complete at the origin:
 * for every flavor, form and length, and however they were completed. */
// test: ranks=2 wrong=accesses
#include <unistd.h>

#include "window.h"

enum { CELLS = 20000, BURST = 3, ROUNDS = 24 };

static Window window;
static int ones[CELLS], seen[CELLS];

#define CELLS_AT(first, count) 1, window.starts[1] + (first) * (MPI_Aint)sizeof(int), count, MPI_INT

static void complete(int round, MPI_Request *request)
{
    if (*request != MPI_REQUEST_NULL)
        MPI_Wait(request, MPI_STATUS_IGNORE);
    else if (round % 3)
        MPI_Win_flush_local(1, window.win);
    else
        MPI_Win_flush_local_all(window.win);
}

static void add_one(int round, int first, int count)
{
    MPI_Request request = MPI_REQUEST_NULL;
    if (round % 2)
        MPI_Raccumulate(ones, count, MPI_INT, CELLS_AT(first, count), MPI_SUM, window.win,
                        &request);
    else
        MPI_Accumulate(ones, count, MPI_INT, CELLS_AT(first, count), MPI_SUM, window.win);
    complete(round, &request);
}

static void check_cells(int round, int first, int count, int wanted)
{
    MPI_Request request = MPI_REQUEST_NULL;
    if (round / 2 % 2)
        MPI_Rget(seen, count, MPI_INT, CELLS_AT(first, count), window.win, &request);
    else
        MPI_Get(seen, count, MPI_INT, CELLS_AT(first, count), window.win);
    complete(round, &request);
    for (int i = 0; i < count; i++)
        CHECK_EQ(seen[i], wanted);
}

/* The cells hold 1 before and after. */
static void play(int round, int count)
{
    const int first = CELLS - count;
    for (int i = 0; i < BURST; i++) {
        add_one(round, first, count);
        add_one(round, 0, 1);
    }
    check_cells(round, first, count, 1 + BURST);
    add_one(round, first, count);
    MPI_Put(ones, count, MPI_INT, CELLS_AT(first, count), window.win);
    MPI_Win_flush_local(1, window.win);
    check_cells(round, first, count, 1);
}

int main(void)
{
    MPI_Init(NULL, NULL);
    const int counts[] = {1, 100, 2000, CELLS - 1};
    for (int i = 0; i < CELLS; i++)
        ones[i] = 1;
    for (int f = 0; f < COUNT_OF(FLAVORS); f++) {
        window = window_new(FLAVORS[f], sizeof ones);
        memcpy(window.memory, ones, sizeof ones);
        window_meet(&window);
        MPI_Win_lock_all(MPI_MODE_NOCHECK, window.win);
        for (int c = 0; c < COUNT_OF(counts); c++)
            for (int round = 0; round < ROUNDS; round++) {
                MPI_Barrier(MPI_COMM_WORLD);
                if (world_rank() == 0)
                    play(round, counts[c]);
                else
                    usleep(1000); /* so that the accumulates are late */
            }
        MPI_Win_unlock_all(window.win);
        window_free(&window);
    }
    return MPI_Finalize();
}

/* All ranks work on rank 0's memory at once, each by its own channel, and nothing is lost. */
// test: ranks=4
#include <stddef.h>

#include "window.h"

enum { TURNS = 200, COUNTERS = 300, PAIRS = 3000 };

typedef struct Pair {
    short value;
    int index;
} Pair;

typedef struct Memory {
    int64_t counters[COUNTERS];
    int64_t guarded[2]; /* equal whenever no exclusive lock is held */
    int64_t latest[MOST_RANKS];
    Pair pairs[PAIRS];
} Memory;

static Window window;

#define AT(field) 0, window.starts[0] + (MPI_Aint)offsetof(Memory, field)

static void add_by_swapping(void)
{
    for (int64_t guess = 0, found = -1;; guess = found) {
        MPI_Compare_and_swap(&(int64_t){guess + 1}, &guess, &found, MPI_INT64_T, AT(counters),
                             window.win);
        MPI_Win_flush(0, window.win);
        if (found == guess)
            return;
    }
}

/* The first counter is added to singly, as part of an array, and by compare-and-swap. */
static void count_in_every_way(const Memory *memory)
{
    int64_t ones[COUNTERS], previous, last = -1;
    for (int i = 0; i < COUNTERS; i++)
        ones[i] = 1;
    MPI_Win_lock_all(0, window.win);
    for (int turn = 0; turn < TURNS; turn++) {
        MPI_Accumulate(ones, COUNTERS, MPI_INT64_T, AT(counters), COUNTERS, MPI_INT64_T, MPI_SUM,
                       window.win);
        MPI_Fetch_and_op(ones, &previous, MPI_INT64_T, AT(counters), MPI_SUM, window.win);
        MPI_Win_flush_all(window.win);
        CHECK(previous > last);
        last = previous;
        add_by_swapping();
    }
    MPI_Win_unlock_all(window.win);
    window_meet(&window);
    for (int i = 0; world_rank() == 0 && i < COUNTERS; i++)
        CHECK_EQ(memory->counters[i], (i == 0 ? 3 : 1) * TURNS * world_size());
}

static void exclude_each_other(const Memory *memory)
{
    int64_t values[2];
    for (int turn = 0; turn < TURNS; turn++) {
        const bool writes = turn % 2;
        MPI_Win_lock(writes ? MPI_LOCK_EXCLUSIVE : MPI_LOCK_SHARED, 0, 0, window.win);
        MPI_Get(values, 2, MPI_INT64_T, AT(guarded), 2, MPI_INT64_T, window.win);
        MPI_Win_flush(0, window.win);
        CHECK_EQ(values[0], values[1]);
        if (writes) {
            values[0]++;
            MPI_Put(values, 1, MPI_INT64_T, AT(guarded[0]), 1, MPI_INT64_T, window.win);
            MPI_Win_flush(0, window.win);
            MPI_Put(values, 1, MPI_INT64_T, AT(guarded[1]), 1, MPI_INT64_T, window.win);
        }
        MPI_Win_unlock(0, window.win);
    }
    window_meet(&window);
    CHECK(world_rank() != 0 || memory->guarded[1] == TURNS / 2 * world_size());
}

static void stay_in_order(void)
{
    int64_t values[TURNS], before[TURNS], after;
    const MPI_Aint own = world_rank() * (MPI_Aint)sizeof after;
    MPI_Win_lock(MPI_LOCK_SHARED, 0, 0, window.win);
    for (int turn = 0; turn < TURNS; turn++) {
        values[turn] = turn + 1;
        MPI_Fetch_and_op(NULL, &before[turn], MPI_INT64_T, AT(latest) + own, MPI_NO_OP, window.win);
        MPI_Accumulate(&values[turn], 1, MPI_INT64_T, AT(latest) + own, 1, MPI_INT64_T, MPI_REPLACE,
                       window.win);
    }
    MPI_Get_accumulate(NULL, 0, MPI_DATATYPE_NULL, &after, 1, MPI_INT64_T, AT(latest) + own, 1,
                       MPI_INT64_T, MPI_NO_OP, window.win);
    MPI_Win_unlock(0, window.win);
    for (int turn = 0; turn < TURNS; turn++)
        CHECK_EQ(before[turn], turn);
    CHECK_EQ(after, TURNS);
}

/* Pairs have holes, so they take many packets, and no packet may split one. */
static void find_the_greatest(const Memory *memory)
{
    static Pair pairs[PAIRS];
    for (int i = 0; i < PAIRS; i++)
        pairs[i] = (Pair){(short)(1 + (i + world_rank()) % world_size()), world_rank()};
    Pair previous;
    MPI_Win_fence(0, window.win);
    MPI_Accumulate(pairs, PAIRS, MPI_SHORT_INT, AT(pairs), PAIRS, MPI_SHORT_INT, MPI_MAXLOC,
                   window.win);
    MPI_Fetch_and_op(pairs, &previous, MPI_SHORT_INT, AT(pairs), MPI_MAXLOC, window.win);
    MPI_Win_fence(0, window.win);
    CHECK(previous.value >= pairs[0].value && previous.index == previous.value - 1);
    for (int i = 0; world_rank() == 0 && i < PAIRS; i++) {
        CHECK_EQ(memory->pairs[i].value, world_size());
        CHECK_EQ((i + memory->pairs[i].index + 1) % world_size(), 0);
    }
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    for (int f = 0; f < COUNT_OF(FLAVORS); f++) {
        window = window_new(FLAVORS[f], sizeof(Memory));
        count_in_every_way(window.memory);
        exclude_each_other(window.memory);
        stay_in_order();
        find_the_greatest(window.memory);
        window_free(&window);
    }
    return MPI_Finalize();
}

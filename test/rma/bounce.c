/* Puts and gets on created and dynamic windows are whole, whether the target serves all of their
 * pieces, some or none. An offer that was withdrawn changes nothing when the target finds it. */
// test: ranks=2 layouts=shm
// test: ranks=2 layouts=shm abis=mpich env=SLUICE_SPIN_TIME=0,SLUICE_YIELD_TIME=0
#include "support/pattern.h"
#include "support/signal_file.h"
#include "window.h"

enum { PIECE = 32 * 1024, ROOM = 8 * PIECE, GUARD = 0xa5, ROUNDS = 20 };
static const int LENGTHS[] = {1, 4096, PIECE - 1, PIECE, PIECE + 1, 2 * PIECE, 5 * PIECE + 3};
static unsigned char out[ROOM], in[ROOM];

static void put_and_get(const Window *window, int length, unsigned id)
{
    const int target = rank_after(1);
    const MPI_Aint start = window->starts[target] + 1;
    pattern_fill(out, length, id);
    in[length] = GUARD;
    MPI_Put(out, length, MPI_BYTE, target, start, length, MPI_BYTE, window->win);
    MPI_Win_flush(target, window->win);
    MPI_Get(in, length, MPI_BYTE, target, start, length, MPI_BYTE, window->win);
    MPI_Win_flush(target, window->win);
    pattern_check(in, length, id);
    CHECK_EQ(in[length], GUARD);
}

/* Each rank is out of MPI while it fills and checks, and so comes and goes at any point. */
static void cross(const Window *window, int length)
{
    unsigned char *memory = window->memory;
    memset(memory, GUARD, ROOM);
    window_meet(window);
    MPI_Win_lock_all(0, window->win);
    for (unsigned round = 1; round <= ROUNDS; round++)
        put_and_get(window, length, 2 * round + world_rank());
    MPI_Win_unlock_all(window->win);
    window_meet(window);
    pattern_check(memory + 1, length, 2 * ROUNDS + rank_after(1));
    CHECK(memory[0] == GUARD && memory[length + 1] == GUARD);
}

static void find_withdrawn_offer(const Window *window)
{
    enum { LENGTH = 3 * PIECE };
    if (world_rank() == 0) {
        signal_await("away");
        MPI_Win_lock(MPI_LOCK_SHARED, 1, 0, window->win);
        put_and_get(window, LENGTH, 1);
        MPI_Win_unlock(1, window->win);
        signal_give("put");
    } else {
        signal_give("away");
        signal_await("put");
        pattern_check((char *)window->memory + 1, LENGTH, 1);
        pattern_fill(window->memory, ROOM, 2);
    }
    window_meet(window);
    if (world_rank() == 1)
        pattern_check(window->memory, ROOM, 2);
}

int main(void)
{
    MPI_Init(NULL, NULL);
    for (int f = 1; f < COUNT_OF(FLAVORS); f++) {
        Window window = window_new(FLAVORS[f], ROOM);
        for (int i = 0; i < COUNT_OF(LENGTHS); i++)
            cross(&window, LENGTHS[i]);
        window_free(&window);
    }
    const bool is_complete = kernel_copies();
    if (is_complete) {
        Window window = window_new(MPI_WIN_FLAVOR_CREATE, ROOM);
        find_withdrawn_offer(&window);
        window_free(&window);
    } else {
        puts("the kernel forbids copies between processes, so no offer was withdrawn");
    }
    MPI_Finalize();
    return is_complete ? 0 : 77;
}

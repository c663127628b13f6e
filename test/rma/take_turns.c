/* Ranks pass a turn round by spinning on a word of rank 0, in each way that programs spin. However
 * often the others take the lock, the rank whose turn it is gets it. crowded.sh runs this too. */
// test: ranks=3 layouts=shm
#include "window.h"

enum { LAPS = 5 };
typedef enum Spin { EXCLUSIVE_LOCK, SHARED_LOCK, FLUSH, SPINS } Spin;

static Window window;

static int add_to_turn(int amount, int lock_type)
{
    int turn;
    if (lock_type)
        MPI_Win_lock(lock_type, 0, 0, window.win);
    MPI_Fetch_and_op(&amount, &turn, MPI_INT, 0, window.starts[0], MPI_SUM, window.win);
    if (lock_type)
        MPI_Win_unlock(0, window.win);
    else
        MPI_Win_flush_local(0, window.win);
    return turn;
}

static void take_turns(Spin spin)
{
    const int lock_types[SPINS] = {MPI_LOCK_EXCLUSIVE, MPI_LOCK_SHARED, 0};
    if (spin == FLUSH)
        MPI_Win_lock_all(0, window.win);
    for (int lap = 0; lap < LAPS; lap++) {
        const int mine = ((int)spin * LAPS + lap) * world_size() + world_rank();
        while (add_to_turn(0, lock_types[spin]) < mine)
            continue;
        CHECK_EQ(add_to_turn(1, spin == FLUSH ? 0 : MPI_LOCK_EXCLUSIVE), mine);
    }
    if (spin == FLUSH)
        MPI_Win_unlock_all(window.win);
    MPI_Barrier(MPI_COMM_WORLD);
}

int main(void)
{
    MPI_Init(NULL, NULL);
    for (int f = 0; f < COUNT_OF(FLAVORS); f++) {
        window = window_new(FLAVORS[f], sizeof(int));
        for (Spin spin = 0; spin < SPINS; spin++)
            take_turns(spin);
        window_free(&window);
    }
    return MPI_Finalize();
}

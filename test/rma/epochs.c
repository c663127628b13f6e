/* Epochs that must not overlap give MPI_ERR_RMA_SYNC and change nothing. A fence that no access
 * follows opens none. */
// test: ranks=1,2
#include "window.h"

enum { ACCESSES = 9 };

static Window window;
static MPI_Win win;
static int one = 1, result;

static int access_in_way(int way)
{
    const int peer = rank_after(1);
    const MPI_Aint at = window.starts[peer];
    switch (way) {
    case 0:
        return MPI_Put(&one, 1, MPI_INT, peer, at, 1, MPI_INT, win);
    case 1:
        return MPI_Get(&result, 1, MPI_INT, peer, at, 1, MPI_INT, win);
    case 2:
        return MPI_Accumulate(&one, 1, MPI_INT, peer, at, 1, MPI_INT, MPI_MAX, win);
    case 3:
        return MPI_Get_accumulate(&one, 1, MPI_INT, &result, 1, MPI_INT, peer, at, 1, MPI_INT,
                                  MPI_MAX, win);
    case 4:
        return MPI_Fetch_and_op(&one, &result, MPI_INT, peer, at, MPI_MAX, win);
    case 5:
        return MPI_Compare_and_swap(&one, &one, &result, MPI_INT, peer, at, win);
    case 6:
        return MPI_Put(&one, sizeof one, MPI_BYTE, peer, at, 1, MPI_INT, win);
    case 7:
        return MPI_Put(&one, 0, MPI_INT, peer, at, 0, MPI_INT, win);
    default:
        return MPI_Put(&one, 1, MPI_INT, MPI_PROC_NULL, 0, 1, MPI_INT, win);
    }
}

#define CHECK_OPEN(call, begun_by) CHECK_ERROR(call, MPI_ERR_RMA_SYNC, begun_by " began")
#define CHECK_WORKS(call) CHECK_EQ(call, MPI_SUCCESS)

static void inside_fence_epoch(int way)
{
    CHECK_WORKS(MPI_Win_fence(0, win));
    CHECK_WORKS(access_in_way(way));
    CHECK_OPEN(MPI_Win_lock(MPI_LOCK_SHARED, 0, 0, win), "MPI_Win_fence");
    CHECK_OPEN(MPI_Win_lock_all(MPI_MODE_NOCHECK, win), "MPI_Win_fence");
    CHECK_OPEN(MPI_Win_start(MPI_GROUP_EMPTY, 0, win), "MPI_Win_fence");
    CHECK_OPEN(MPI_Win_post(MPI_GROUP_EMPTY, 0, win), "MPI_Win_fence");
    CHECK_OPEN(MPI_Win_free(&win), "MPI_Win_fence");
    CHECK_ERROR(MPI_Win_flush(0, win), MPI_ERR_RMA_SYNC, "not locked");
    CHECK_WORKS(MPI_Win_fence(0, win));
    CHECK_EQ(*(int *)window.memory, 1);
}

static void after_a_fence(void)
{
    CHECK_WORKS(MPI_Win_lock(MPI_LOCK_SHARED, rank_after(1), 0, win));
    CHECK_WORKS(access_in_way(1));
    CHECK_WORKS(MPI_Win_unlock(rank_after(1), win));
    CHECK_WORKS(MPI_Win_fence(MPI_MODE_NOPRECEDE, win));
    CHECK_WORKS(MPI_Win_lock_all(0, win));
    CHECK_WORKS(access_in_way(ACCESSES - 1));
    CHECK_WORKS(MPI_Win_unlock_all(win));

    MPI_Group all;
    MPI_Win_get_group(win, &all);
    CHECK_WORKS(MPI_Win_fence(0, win));
    CHECK_WORKS(MPI_Win_post(all, 0, win));
    CHECK_ERROR(access_in_way(1), MPI_ERR_RMA_SYNC, "no epoch");
    CHECK_WORKS(MPI_Win_start(all, 0, win));
    CHECK_WORKS(access_in_way(1));
    CHECK_WORKS(MPI_Win_complete(win));
    CHECK_WORKS(MPI_Win_wait(win));
    MPI_Group_free(&all);
}

static void locked_and_exposed(void)
{
    CHECK_WORKS(MPI_Win_post(MPI_GROUP_EMPTY, 0, win));
    CHECK_OPEN(MPI_Win_lock(MPI_LOCK_SHARED, world_rank(), 0, win), "MPI_Win_post");
    CHECK_OPEN(MPI_Win_lock_all(0, win), "MPI_Win_post");
    CHECK_OPEN(MPI_Win_fence(0, win), "MPI_Win_post");
    CHECK_OPEN(MPI_Win_free(&win), "MPI_Win_post");
    CHECK_WORKS(MPI_Win_wait(win));
    CHECK_WORKS(MPI_Win_lock(MPI_LOCK_SHARED, world_rank(), 0, win));
    CHECK_OPEN(MPI_Win_post(MPI_GROUP_EMPTY, 0, win), "MPI_Win_lock");
    CHECK_OPEN(MPI_Win_start(MPI_GROUP_EMPTY, 0, win), "MPI_Win_lock");
    CHECK_WORKS(MPI_Win_unlock(world_rank(), win));

    /* A rank may expose its own memory while it locks another's. */
    MPI_Barrier(MPI_COMM_WORLD);
    if (world_rank() == 1) {
        CHECK_WORKS(MPI_Win_post(MPI_GROUP_EMPTY, 0, win));
        CHECK_WORKS(MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, win));
        CHECK_WORKS(MPI_Win_wait(win));
        CHECK_WORKS(MPI_Win_post(MPI_GROUP_EMPTY, 0, win));
        CHECK_WORKS(MPI_Win_unlock(0, win));
        CHECK_WORKS(MPI_Win_wait(win));
    }
}

int main(void)
{
    MPI_Init(NULL, NULL);
    for (int f = 0; f < COUNT_OF(FLAVORS); f++) {
        window = window_new(FLAVORS[f], sizeof(int));
        win = window.win;
        MPI_Win_set_errhandler(win, MPI_ERRORS_RETURN);
        for (int way = 0; way < ACCESSES; way++)
            inside_fence_epoch(way);
        after_a_fence();
        locked_and_exposed();
        /* Nor does an access that is refused open an epoch. */
        CHECK_WORKS(MPI_Win_fence(0, win));
        CHECK_ERROR(MPI_Put(&one, 1, MPI_INT, 0, window.starts[0], 1, MPI_BYTE, win),
                    MPI_ERR_TRUNCATE, "4 bytes");
        window_free(&window);
    }
    return MPI_Finalize();
}

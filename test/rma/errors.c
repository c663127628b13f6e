/* An access outside the window or outside an epoch gets its error class, and touches nothing. */
// test: ranks=2 wrong
#include "window.h"

enum { CELLS = 20000 };

static Window window;
static MPI_Win win;
static int peer;
static int ones[CELLS + 1];

static MPI_Aint cell(int index)
{
    return window.starts[peer] + index * (MPI_Aint)sizeof(int);
}

static int put(int index, int count)
{
    return MPI_Put(ones, count, MPI_INT, peer, cell(index), count, MPI_INT, win);
}

static void outside_epochs(void)
{
    int flag;
    CHECK_ERROR(put(0, 1), MPI_ERR_RMA_SYNC, "no epoch");
    CHECK_ERROR(MPI_Win_unlock(peer, win), MPI_ERR_RMA_SYNC, "not locked");
    CHECK_ERROR(MPI_Win_unlock_all(win), MPI_ERR_RMA_SYNC, "not locked");
    CHECK_ERROR(MPI_Win_flush(peer, win), MPI_ERR_RMA_SYNC, "not locked");
    CHECK_ERROR(MPI_Win_flush_all(win), MPI_ERR_RMA_SYNC, "no rank is locked");
    CHECK_ERROR(MPI_Win_complete(win), MPI_ERR_RMA_SYNC, "MPI_Win_start");
    CHECK_ERROR(MPI_Win_wait(win), MPI_ERR_RMA_SYNC, "MPI_Win_post");
    CHECK_ERROR(MPI_Win_test(win, &flag), MPI_ERR_RMA_SYNC, "MPI_Win_post");
    CHECK_ERROR(MPI_Win_lock(-9, peer, 0, win), MPI_ERR_LOCKTYPE, "lock_type");
    CHECK_ERROR(MPI_Win_fence(1 << 20, win), MPI_ERR_ASSERT, "assert");
    MPI_Win_fence(MPI_MODE_NOSUCCEED, win);
    CHECK_ERROR(put(0, 1), MPI_ERR_RMA_SYNC, "no epoch");

    MPI_Win_lock(MPI_LOCK_SHARED, world_rank(), 0, win);
    CHECK_ERROR(put(0, 1), MPI_ERR_RMA_SYNC, "no epoch");
    CHECK_ERROR(MPI_Win_lock(MPI_LOCK_SHARED, world_rank(), 0, win), MPI_ERR_RMA_SYNC, "already");
    CHECK_ERROR(MPI_Win_lock_all(0, win), MPI_ERR_RMA_SYNC, "MPI_Win_lock began");
    CHECK_ERROR(MPI_Win_fence(0, win), MPI_ERR_RMA_SYNC, "MPI_Win_lock began");
    CHECK_ERROR(MPI_Win_free(&win), MPI_ERR_RMA_SYNC, "MPI_Win_lock began");
    MPI_Win_unlock(world_rank(), win);

    MPI_Win_post(MPI_GROUP_EMPTY, 0, win);
    MPI_Win_start(MPI_GROUP_EMPTY, 0, win);
    CHECK_ERROR(put(0, 1), MPI_ERR_RMA_SYNC, "no epoch");
    CHECK_ERROR(MPI_Win_post(MPI_GROUP_EMPTY, 0, win), MPI_ERR_RMA_SYNC, "MPI_Win_post began");
    CHECK_ERROR(MPI_Win_start(MPI_GROUP_EMPTY, 0, win), MPI_ERR_RMA_SYNC, "MPI_Win_start began");
    MPI_Win_complete(win);
    MPI_Win_wait(win);
}

/* Only the target knows a dynamic window's range, so there the error comes with the flush. */
static void check_refused(int error)
{
    const int later = MPI_Win_flush(peer, win);
    CHECK_ERROR(window.flavor == MPI_WIN_FLAVOR_DYNAMIC ? later : error, MPI_ERR_RMA_RANGE, "rank");
    CHECK_EQ(MPI_Win_flush(peer, win), MPI_SUCCESS);
}

static void outside_the_window(void)
{
    int result = 7;
    MPI_Datatype backwards;
    MPI_Type_vector(2, 1, -1, MPI_INT, &backwards);
    MPI_Type_commit(&backwards);
    check_refused(put(CELLS - 1, 2));
    check_refused(put(0, CELLS + 1));
    check_refused(MPI_Put(ones, 2, MPI_INT, peer, cell(0), 1, backwards, win));
    check_refused(MPI_Get(&result, 1, MPI_INT, peer, cell(CELLS), 1, MPI_INT, win));
    check_refused(
        MPI_Accumulate(ones, CELLS, MPI_INT, peer, cell(1), CELLS, MPI_INT, MPI_SUM, win));
    check_refused(MPI_Fetch_and_op(ones, &result, MPI_INT, peer, cell(CELLS) - 1, MPI_SUM, win));
    check_refused(MPI_Compare_and_swap(ones, ones, &result, MPI_INT, peer, cell(CELLS), win));
    CHECK_EQ(result, 7);
    MPI_Type_free(&backwards);

    MPI_Request request;
    const int error = MPI_Rget(&result, 1, MPI_INT, peer, cell(CELLS), 1, MPI_INT, win, &request);
    CHECK_ERROR(error ? error : MPI_Wait(&request, MPI_STATUS_IGNORE), MPI_ERR_RMA_RANGE, "rank");
    if (window.flavor != MPI_WIN_FLAVOR_DYNAMIC)
        CHECK_ERROR(put(-1, 1), MPI_ERR_DISP, "target_disp");
}

static void never_called(void *in, void *inout, int *length, MPI_Datatype *type)
{
    FAIL("called on %p, %p, %p and %p", in, inout, (void *)length, (void *)type);
}

static int accumulate(MPI_Datatype origin, MPI_Datatype target, MPI_Op op)
{
    return MPI_Accumulate(ones, 1, origin, peer, cell(0), 1, target, op, win);
}

static void mismatches(void)
{
    MPI_Op own;
    double result;
    MPI_Op_create(never_called, 1, &own);
    CHECK_ERROR(accumulate(MPI_INT, MPI_INT, own), MPI_ERR_OP, "not a predefined");
    CHECK_ERROR(accumulate(MPI_INT, MPI_INT, MPI_NO_OP), MPI_ERR_OP, "MPI_NO_OP");
    CHECK_ERROR(accumulate(MPI_FLOAT, MPI_FLOAT, MPI_BOR), MPI_ERR_OP, "MPI_FLOAT");
    CHECK_ERROR(accumulate(MPI_FLOAT, MPI_INT, MPI_SUM), MPI_ERR_TYPE, "MPI_FLOAT");
    CHECK_ERROR(MPI_Put(ones, 2, MPI_INT, peer, cell(0), 1, MPI_INT, win), MPI_ERR_TRUNCATE,
                "8 bytes");
    CHECK_ERROR(MPI_Put(ones, 1, MPI_INT, 2, 0, 1, MPI_INT, win), MPI_ERR_RANK, "target_rank");
    CHECK_ERROR(MPI_Compare_and_swap(ones, ones, &result, MPI_DOUBLE, peer, cell(0), win),
                MPI_ERR_TYPE, "integer");
    CHECK_ERROR(MPI_Fetch_and_op(NULL, &result, MPI_INT, peer, cell(0), MPI_SUM, win),
                MPI_ERR_BUFFER, "origin_addr");
    MPI_Op_free(&own);
}

static void attaching(void)
{
    if (window.flavor != MPI_WIN_FLAVOR_DYNAMIC) {
        CHECK_ERROR(MPI_Win_attach(win, ones, 4), MPI_ERR_RMA_FLAVOR, "dynamic");
        return;
    }
    CHECK_ERROR(MPI_Win_attach(win, (char *)window.memory + 8, 4), MPI_ERR_RMA_ATTACH, "overlap");
    CHECK_ERROR(MPI_Win_detach(win, ones), MPI_ERR_BASE, "no attached memory");
    MPI_Win_detach(win, window.memory);
    MPI_Win_fence(0, win);
    put(0, 1);
    CHECK_ERROR(MPI_Win_fence(0, win), MPI_ERR_RMA_RANGE, "not attached");
}

/* One rank's mistake fails the call on both, and neither is left waiting. */
static void creating(void)
{
    void *memory;
    const MPI_Aint own = world_rank();
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    CHECK_ERROR(MPI_Win_create(ones, -own, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &win), MPI_ERR_SIZE,
                own ? "size is -1" : "rank 1, size is -1");
    CHECK_ERROR(MPI_Win_create(ones, 4, (int)own, MPI_INFO_NULL, MPI_COMM_WORLD, &win),
                MPI_ERR_DISP, own ? "rank 0" : "disp_unit");
    CHECK_ERROR(MPI_Win_allocate(own * INTPTR_MAX, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &memory, &win),
                MPI_ERR_NO_MEM, "window");
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    peer = rank_after(1);
    for (int i = 0; i < COUNT_OF(ones); i++)
        ones[i] = 1;
    for (int f = 0; f < COUNT_OF(FLAVORS); f++) {
        window = window_new(FLAVORS[f], CELLS * sizeof(int));
        win = window.win;
        MPI_Win_set_errhandler(win, MPI_ERRORS_RETURN);
        outside_epochs();
        MPI_Win_lock_all(0, win);
        outside_the_window();
        mismatches();
        MPI_Win_unlock_all(win);
        window_meet(&window);
        attaching();
        for (int i = 0; i < CELLS; i++)
            CHECK_EQ(((int *)window.memory)[i], 0);
        window_free(&window);
    }
    creating();
    return MPI_Finalize();
}

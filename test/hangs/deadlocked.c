/* Programs that can never end, for deadlocks.py. */
#include <mpi-ext.h>
#include <unistd.h>

#include "hangs/ways.h"

static int number;

static void ring(void)
{
    receive((rank + 1) % size, 7);
}

static void head_to_head(void)
{
    static char bytes[1 << 24];
    MPI_Send(bytes, sizeof bytes, MPI_BYTE, 1 - rank, 3, MPI_COMM_WORLD);
}

static void near_misses(void)
{
    MPI_Comm other;
    MPI_Comm_dup(MPI_COMM_WORLD, &other);
    MPI_Comm_set_name(other, "other");
    if (rank == 1) {
        for (int i = 0; i < 10; i++)
            MPI_Send(NULL, 0, MPI_INT, 0, 100, other);
        MPI_Send(&number, 1, MPI_INT, 0, 8, MPI_COMM_WORLD);
        MPI_Send(NULL, 0, MPI_INT, 0, 7, other);
    }
    if (rank == 2)
        send_to(0, 7);
    receive(rank == 0, 7);
}

static void probe_reversed(void)
{
    MPI_Comm reversed;
    MPI_Comm_split(MPI_COMM_WORLD, 0, -rank, &reversed);
    MPI_Probe(rank == 0 ? 0 : MPI_ANY_SOURCE, MPI_ANY_TAG, reversed, MPI_STATUS_IGNORE);
}

static void any_of_two(void)
{
    MPI_Request requests[2];
    MPI_Irecv(NULL, 0, MPI_INT, 1 - rank, 1, MPI_COMM_WORLD, &requests[0]);
    MPI_Issend(NULL, 0, MPI_INT, 1 - rank, 2, MPI_COMM_WORLD, &requests[1]);
    MPI_Waitany(2, requests, &number, MPI_STATUS_IGNORE);
}

static void mismatch(void)
{
    if (rank == 0)
        MPI_Reduce(&rank, &number, 1, MPI_INT, MPI_SUM, 0, MPI_COMM_WORLD);
    else
        MPI_Bcast(&number, 1, MPI_INT, 0, MPI_COMM_WORLD);
}

static void move_to_shared_memory(void)
{
    for (int i = 0; i < 40; i++)
        MPI_Barrier(MPI_COMM_WORLD);
}

static void missed_collectives(void)
{
    MPI_Request request;
    move_to_shared_memory();
    if (rank == 0)
        MPI_Barrier(MPI_COMM_WORLD);
    if (rank == 1)
        MPI_Allgather(NULL, 0, MPI_INT, NULL, 0, MPI_INT, MPI_COMM_WORLD);
    if (rank == 2) {
        MPI_Ibarrier(MPI_COMM_WORLD, &request);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
    }
    receive(0, 0);
}

static void early_finalize(void)
{
    if (rank == 0)
        receive(1, 5);
}

static void extra_barrier(void)
{
    if (rank == 0)
        MPI_Barrier(MPI_COMM_WORLD);
}

static void extra_barrier_when_busy(void)
{
    move_to_shared_memory();
    extra_barrier();
}

/* A session's communicator outlives MPI_Finalize. */
static void outlived(void)
{
    MPI_Session session;
    MPI_Group group;
    MPI_Comm comm;
    MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &session);
    MPI_Group_from_session_pset(session, "mpi://WORLD", &group);
    MPI_Comm_create_from_group(group, "all", MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &comm);
    MPI_Group_free(&group);
    MPI_Finalize();
    if (rank == 0)
        MPI_Barrier(comm);
    MPI_Comm_free(&comm);
    exit(MPI_Session_finalize(&session));
}

static void other_forms(void)
{
    MPI_Comm duplicate;
    MPI_Request request;
    if (rank == 0)
        MPI_Barrier(MPI_COMM_WORLD);
    MPI_Comm_idup(MPI_COMM_WORLD, &duplicate, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

static MPI_Win make_window(void)
{
    MPI_Win win;
    void *base;
    MPI_Win_allocate(8, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &base, &win);
    MPI_Win_set_name(win, "table");
    return win;
}

static void barrier_for_fence(void)
{
    MPI_Win win = make_window();
    if (rank == 0)
        MPI_Barrier(MPI_COMM_WORLD);
    MPI_Win_fence(0, win);
}

static void crossed_locks(void)
{
    MPI_Win win = make_window();
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, rank, 0, win);
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 1 - rank, 0, win);
}

static void epochs(void)
{
    MPI_Win win = make_window();
    MPI_Group world, next;
    MPI_Comm_group(MPI_COMM_WORLD, &world);
    MPI_Group_incl(world, 1, (int[]){(rank + 1) % size}, &next);
    if (rank == 0)
        MPI_Win_start(next, 0, win);
    if (rank == 1) {
        MPI_Win_post(next, 0, win);
        MPI_Win_wait(win);
    }
    MPI_Win_fence(0, win);
}

static void partitioned(void)
{
    MPI_Request request;
    MPI_Precv_init(&number, 1, 1, MPI_INT, 1 - rank, 4, MPI_COMM_WORLD, MPI_INFO_NULL, &request);
    MPI_Start(&request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

static void never_sleeping(void)
{
    MPI_Comm_set_attr(MPI_COMM_WORLD, MPIX_QOS, MPIX_QOS_LATENCY);
    ring();
}

static void *receive_another(void *unused)
{
    receive(1 - rank, 8);
    return unused;
}

static void threads(void)
{
    start_thread(receive_another);
    ring();
}

static MPI_Comm separate[3];

static void *wait_in_barrier(void *unused)
{
    if (rank == 0)
        MPI_Barrier(separate[2]);
    return unused;
}

static void *wait_for_two(void *unused)
{
    MPI_Request requests[2];
    int index;
    for (int i = 0; i < 2; i++)
        MPI_Irecv(NULL, 0, MPI_INT, 1 - rank, 1 + i, separate[i], &requests[i]);
    MPI_Waitany(2, requests, &index, MPI_STATUS_IGNORE);
    return unused;
}

/* Each communicator has an endpoint of its own, and no thread attends the one with a message. */
static void endpoints(void)
{
    MPI_Comm idle;
    for (int i = 0; i < 3; i++) {
        MPI_Comm_dup(MPI_COMM_WORLD, &separate[i]);
        MPI_Comm_set_name(separate[i], (const char *[]){"first", "second", "third"}[i]);
    }
    MPI_Comm_dup(MPI_COMM_WORLD, &idle);
    MPI_Comm_set_name(idle, "idle");
    MPI_Send(NULL, 0, MPI_INT, 1 - rank, 3, idle);
    start_thread(wait_in_barrier);
    start_thread(wait_for_two);
    MPI_Recv(NULL, 0, MPI_INT, 1 - rank, 3, separate[0], MPI_STATUS_IGNORE);
}

static void *rest(void *unused)
{
    pause();
    return unused;
}

/* Like OpenMP's, this thread may not call MPI. */
static void idle_pool(void)
{
    start_thread(rest);
    ring();
}

/* The library's thread for such requests stays, and must not pass for one of the program's. */
static void after_block_request(void)
{
    MPI_Request request;
    MPIX_Iresource_block(MPIX_BLOCK_DEFINE, rank == 0 ? "a" : "b", NULL, 0, MPI_INFO_NULL,
                         &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    ring();
}

/* The others are all in the same place. */
static void last_is_astray(void)
{
    if (rank == size - 1)
        MPI_Probe(0, 5, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    receive(size - 1, 7);
}

/* ---- Those that nobody can prove ---- */

static void polling(void)
{
    MPI_Request request;
    MPI_Irecv(NULL, 0, MPI_INT, 1 - rank, 7, MPI_COMM_WORLD, &request);
    while (!number) {
        if (rank == 0)
            MPI_Test(&request, &number, MPI_STATUS_IGNORE);
        else
            MPI_Iprobe(0, 8, MPI_COMM_WORLD, &number, MPI_STATUS_IGNORE);
        usleep(4000);
    }
}

/* This one may call MPI. */
static void idle_thread(void)
{
    idle_pool();
}

int main(int argc, char **argv)
{
    static const way ways[] = {WAY(ring, false),
                               WAY(head_to_head, false),
                               WAY(near_misses, false),
                               WAY(probe_reversed, false),
                               WAY(any_of_two, false),
                               WAY(mismatch, false),
                               WAY(early_finalize, false),
                               WAY(missed_collectives, false),
                               WAY(extra_barrier, false),
                               WAY(crossed_locks, false),
                               WAY(epochs, false),
                               WAY(partitioned, false),
                               WAY(never_sleeping, false),
                               WAY(threads, true),
                               WAY(endpoints, true),
                               WAY(idle_pool, false),
                               WAY(after_block_request, true),
                               WAY(outlived, false),
                               WAY(polling, false),
                               WAY(idle_thread, true),
                               WAY(last_is_astray, false),
                               WAY(other_forms, false),
                               WAY(barrier_for_fence, false),
                               WAY(extra_barrier_when_busy, false)};
    CHECK_EQ(argc, 2);
    run_way(find_way(ways, argv[1]));
}

/* Wrong programs for errors.py, which reads this file. Each WRONG has words that its report must
 * contain, separated by "...", and the report must give each line that is marked as blamed. They
 * run on three ranks. */
#include "check/files.h"
#include "support/check.h"

#include <pthread.h>
#include <signal.h>
#include <sys/mman.h>

#define WORLD MPI_COMM_WORLD
#define IGNORE MPI_STATUS_IGNORE
#define NO_INFO MPI_INFO_NULL

static int rank, ints[1 << 16], more[1 << 16];
static const int ONES[] = {1, 1, 1}, PLACES[] = {0, 4, 8};
static MPI_Request request, requests[2];
static MPI_Win win;

static struct {
    const char *name;
    void (*run)(void);
} cases[128];
static int case_count;

#define WRONG(id, words)                                    \
    static void id(void);                                   \
    __attribute__((constructor)) static void add_##id(void) \
    {                                                       \
        cases[case_count].name = #id;                       \
        cases[case_count++].run = id;                       \
    }                                                       \
    static void id(void)

static MPI_Datatype pair_of(MPI_Datatype first, MPI_Datatype second)
{
    MPI_Datatype type;
    MPI_Type_create_struct(2, ONES, (MPI_Aint[]){0, 8}, (MPI_Datatype[]){first, second}, &type);
    MPI_Type_commit(&type);
    return type;
}

static MPI_Datatype strided(int count, int length, int stride)
{
    MPI_Datatype type;
    MPI_Type_vector(count, length, stride, MPI_INT, &type);
    MPI_Type_commit(&type);
    return type;
}

/* ---- Signatures ---- */

WRONG(types, "type signature, with tag 7...rank 0 calls MPI_Send...4 MPI_INT...4 MPI_FLOAT")
{
    if (rank == 0)
        MPI_Send(ints, 4, MPI_INT, 1, 7, WORLD); /* blamed */
    if (rank == 1)
        MPI_Recv(ints, 4, MPI_FLOAT, 0, 7, WORLD, IGNORE); /* blamed */
}

WRONG(too_long, "too long...MPI_Isend_c...60000 MPI_INT...MPI_Irecv...5 MPI_INT")
{
    if (rank == 0)
        MPI_Isend_c(ints, 60000, MPI_INT, 2, 0, WORLD, &request); /* blamed */
    if (rank == 2)
        MPI_Irecv(ints, 5, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, &request); /* blamed */
    MPI_Wait(&request, IGNORE);
}

WRONG(structures, "type signature...1 MPI_INT, 1 MPI_FLOAT...1 MPI_FLOAT, 1 MPI_INT")
{
    if (rank == 0)
        MPI_Send_init(ints, 1, pair_of(MPI_INT, MPI_FLOAT), 1, 0, WORLD, &request); /* blamed */
    else if (rank == 1)
        MPI_Recv_init(ints, 1, pair_of(MPI_FLOAT, MPI_INT), 0, 0, WORLD, &request); /* blamed */
    else
        return;
    MPI_Start(&request);
    for (int is_done = 0; !is_done;)
        MPI_Test(&request, &is_done, IGNORE);
}

WRONG(probed_types, "type signature...MPI_Bsend...MPI_Mrecv")
{
    MPI_Message message;
    MPI_Buffer_attach(more, sizeof more);
    if (rank == 0)
        MPI_Bsend(ints, 2, MPI_INT, 1, 0, WORLD); /* blamed */
    if (rank == 1) {
        MPI_Mprobe(0, 0, WORLD, &message, IGNORE);
        MPI_Mrecv(ints, 1, MPI_DOUBLE, &message, IGNORE); /* blamed */
    }
}

WRONG(exchanged_types, "type signature...MPI_Sendrecv...1 MPI_UNSIGNED")
{
    MPI_Sendrecv(ints, 1, MPI_INT, rank, 0, more, 1, MPI_UNSIGNED, rank, 0, WORLD, /* blamed */
                 IGNORE);
}

WRONG(types_after_cancel, "type signature, with tag 0")
{
    if (rank == 0) {
        MPI_Isend(ints, 1, MPI_INT, 1, 5, WORLD, &request);
        MPI_Cancel(&request);
        MPI_Wait(&request, IGNORE);
        MPI_Send(ints, 1, MPI_INT, 1, 0, WORLD); /* blamed */
    }
    if (rank == 1)
        MPI_Recv(ints, 1, MPI_FLOAT, 0, 0, WORLD, IGNORE); /* blamed */
}

WRONG(freed_types, "type signature...1 MPI_FLOAT...1 MPI_INT")
{
    MPI_Irecv(ints, 1, MPI_INT, (rank + 2) % 3, 0, WORLD, &request); /* blamed */
    MPI_Request_free(&request);
    MPI_Barrier(WORLD);
    MPI_Send(more, 1, MPI_FLOAT, (rank + 1) % 3, 0, WORLD); /* blamed */
}

/* ---- Collectives ---- */

WRONG(calls, "their collective call...MPI_Barrier...MPI_Comm_dup")
{
    if (rank < 2)
        MPI_Barrier(WORLD); /* blamed */
    else
        MPI_Comm_dup(WORLD, &(MPI_Comm){0}); /* blamed */
}

WRONG(roots, "the root of a collective...the root 0...rank 2 calls MPI_Bcast with the root 1")
{
    MPI_Bcast(ints, 1, MPI_INT, rank / 2, WORLD); /* blamed */
}

WRONG(operations, "the operation...MPI_Iallreduce with MPI_MAX...with MPI_SUM")
{
    MPI_Iallreduce(ints, more, 1, MPI_INT, rank ? MPI_SUM : MPI_MAX, WORLD, &request); /* blamed */
    MPI_Wait(&request, IGNORE);
}

WRONG(counts, "type signature...MPI_Reduce_init with 1 MPI_INT...with 2 MPI_INT")
{
    const int n = rank ? 2 : 1;
    MPI_Reduce_init(ints, more, n, MPI_INT, MPI_SUM, 0, WORLD, NO_INFO, &request); /* blamed */
}

WRONG(own_blocks, "sends 1 MPI_INT but expects 1 MPI_FLOAT")
{
    MPI_Allgather(ints, 1, MPI_INT, more, 1, MPI_FLOAT, WORLD); /* blamed */
}

WRONG(varied, "type signature...1 MPI_INT from rank 2...1 MPI_FLOAT for rank 1")
{
    const MPI_Datatype type = rank == 2 ? MPI_FLOAT : MPI_INT;
    MPI_Gatherv(ints, 1, type, more, ONES, PLACES, MPI_INT, 1, WORLD); /* blamed */
}

WRONG(scattered_counts, "an argument...recvcounts 1 1 1...recvcounts 2 0 1")
{
    const int *counts = rank < 2 ? ONES : (int[]){2, 0, 1};
    MPI_Reduce_scatter(ints, more, counts, MPI_INT, MPI_SUM, WORLD); /* blamed */
}

WRONG(in_place, "an argument...with MPI_IN_PLACE...with a sendbuf")
{
    MPI_Allreduce(rank ? ints : MPI_IN_PLACE, more, 1, MPI_INT, MPI_SUM, WORLD); /* blamed */
}

WRONG(neighbours, "type signature...MPI_Neighbor_alltoall...MPI_FLOAT")
{
    MPI_Comm line;
    MPI_Cart_create(WORLD, 1, (int[]){3}, (int[]){0}, 0, &line);
    MPI_Neighbor_alltoall(ints, 1, MPI_INT, more, 1, rank ? MPI_INT : MPI_FLOAT, line); /* blamed */
}

WRONG(two_groups, "the root of a collective...the root MPI_ROOT...the root MPI_ROOT")
{
    MPI_Comm half, both;
    MPI_Comm_split(WORLD, rank > 0, 0, &half);
    MPI_Intercomm_create(half, 0, WORLD, !rank, 0, &both);
    MPI_Bcast(ints, 1, MPI_INT, MPI_ROOT, both); /* blamed */
}

/* ---- Programs that need buffering, or collectives that do not synchronize ---- */

WRONG(deadlock_sends, "deadlock...waits in MPI_Send...under --check")
{
    MPI_Send(ints, 1, MPI_INT, (rank + 1) % 3, 0, WORLD); /* blamed */
    MPI_Recv(ints, 1, MPI_INT, (rank + 2) % 3, 0, WORLD, IGNORE);
}

WRONG(deadlock_bcast, "deadlock...waits in MPI_Bcast...waits in MPI_Recv...under --check")
{
    if (rank == 1)
        MPI_Recv(ints, 1, MPI_INT, 0, 0, WORLD, IGNORE); /* blamed */
    MPI_Bcast(ints, 1, MPI_INT, 0, WORLD);               /* blamed */
    if (rank == 0)
        MPI_Send(ints, 1, MPI_INT, 1, 0, WORLD);
}

WRONG(deadlock_ibcast, "deadlock...which is MPI_Ibcast here...waits in MPI_Recv")
{
    if (rank == 1)
        MPI_Recv(ints, 1, MPI_INT, 0, 0, WORLD, IGNORE); /* blamed */
    MPI_Ibcast(ints, 1, MPI_INT, 0, WORLD, &request);
    MPI_Wait(&request, IGNORE); /* blamed */
    if (rank == 0)
        MPI_Send(ints, 1, MPI_INT, 1, 0, WORLD);
}

WRONG(deadlock_started, "deadlock...waits in MPI_Waitany...MPI_Bcast_init...waits in MPI_Recv")
{
    MPI_Bcast_init(ints, 1, MPI_INT, 0, WORLD, NO_INFO, &request);
    if (rank == 1)
        MPI_Recv(more, 1, MPI_INT, 0, 0, WORLD, IGNORE); /* blamed */
    MPI_Start(&request);
    MPI_Waitany(1, &request, &(int){0}, IGNORE); /* blamed */
    if (rank == 0)
        MPI_Send(more, 1, MPI_INT, 1, 0, WORLD);
}

/* ---- Buffers ---- */

WRONG(changed, "was changed...MPI_Isend, whose buf")
{
    MPI_Isend(ints, 1, strided(100, 1, 3), rank, 0, WORLD, &request); /* blamed */
    MPI_Recv(more, 100, MPI_INT, rank, 0, WORLD, IGNORE);
    ints[297]++;
    MPI_Wait(&request, IGNORE); /* blamed */
}

WRONG(changed_operand, "was changed...MPI_Allreduce_init, whose sendbuf")
{
    MPI_Allreduce_init(ints, more, 9, MPI_INT, MPI_SUM, WORLD, NO_INFO, &request); /* blamed */
    MPI_Start(&request);
    ints[8]++;
    MPI_Wait(&request, IGNORE);
}

WRONG(changed_receive, "was changed...MPI_Irecv")
{
    MPI_Irecv(ints, 60000, MPI_INT, rank, 0, WORLD, &request); /* blamed */
    ints[1]++;
    MPI_Send(more, 1, MPI_INT, rank, 0, WORLD); /* blamed */
}

WRONG(changed_result, "was changed...MPI_Iallreduce, whose recvbuf")
{
    MPI_Iallreduce(ints, more, 1, MPI_INT, MPI_SUM, WORLD, &request); /* blamed */
    more[0]++;
    MPI_Wait(&request, IGNORE);
}

WRONG(two_receives, "overlap...writes to both")
{
    MPI_Irecv(ints, 1, strided(10, 1, 10), 0, 0, WORLD, &requests[0]); /* blamed */
    MPI_Irecv(ints + 85, 6, MPI_INT, 0, 0, WORLD, &requests[1]);       /* blamed */
}

WRONG(send_of_receive, "overlap...writes to one...MPI_Irecv...MPI_Bcast")
{
    MPI_Irecv(ints, 4, MPI_INT, 0, 0, WORLD, &request); /* blamed */
    MPI_Bcast(ints + 3, 4, MPI_INT, 0, MPI_COMM_SELF);  /* blamed */
}

WRONG(aliased, "overlap...whose sendbuf...whose recvbuf")
{
    MPI_Allgather(ints + rank, 1, MPI_INT, ints, 1, MPI_INT, WORLD); /* blamed */
}

WRONG(folded, "overlaps itself")
{
    MPI_Recv(ints, 1, strided(2, 3, 2), 0, 0, WORLD, IGNORE); /* blamed */
}

WRONG(unmapped, "is not all mapped...MPI_Bcast")
{
    MPI_Bcast((void *)64, 1, MPI_INT, 0, WORLD); /* blamed */
}

WRONG(guard_page, "is not all mapped...MPI_Send")
{
    signal(SIGSEGV, SIG_DFL); /* a sanitizer's handler would excuse it */
    char *pages = mmap(NULL, 1 << 17, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    mprotect(pages + (1 << 16), 1 << 16, PROT_NONE);
    MPI_Send(pages, (1 << 16) + 1, MPI_CHAR, 0, 0, WORLD); /* blamed */
}

WRONG(read_only, "is read-only...MPI_Recv")
{
    signal(SIGSEGV, SIG_DFL);
    void *page = mmap(NULL, 4, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    MPI_Recv(page, 1, MPI_INT, 0, 0, WORLD, IGNORE); /* blamed */
}

/* They lie far from other mappings, so that no later one takes their place. */
static void *new_pages(void)
{
    return mmap((void *)((uintptr_t)1 << 45), 1 << 20, PROT_READ | PROT_WRITE,
                MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}

WRONG(freed_receive_buffer, "is not all mapped...MPI_Irecv")
{
    void *pages = new_pages();
    MPI_Irecv(pages, 1 << 20, MPI_CHAR, rank, 0, WORLD, &request); /* blamed */
    munmap(pages, 4096);
    MPI_Wait(&request, IGNORE); /* blamed */
}

WRONG(freed_send_buffer, "is not all mapped...MPI_Isend")
{
    void *pages = new_pages();
    MPI_Isend(pages, 1, MPI_INT, rank, 0, WORLD, &request); /* blamed */
    MPI_Recv(more, 1, MPI_INT, rank, 0, WORLD, IGNORE);
    munmap(pages, 4096);
    MPI_Wait(&request, IGNORE); /* blamed */
}

/* Not a local array, which AddressSanitizer may keep elsewhere. */
WRONG(past_frame, "longer than its function's variables")
{
    MPI_Recv(__builtin_alloca((size_t)rank + 16), 256, MPI_INT, 0, 0, WORLD, IGNORE); /* blamed */
}

__attribute__((noinline)) static void expose_stack(void)
{
    MPI_Win_create(__builtin_alloca((size_t)rank + 16), 16, 1, MPI_INFO_NULL, WORLD, &win);
}

WRONG(dead_frame, "a function that has returned...MPI_Win_create")
{
    expose_stack();
    MPI_Win_free(&win); /* blamed */
}

/* ---- Requests and messages ---- */

WRONG(forgotten, "never completed...rank 0 calls MPI_Isend")
{
    if (rank == 0)
        MPI_Isend(ints, 1, MPI_INT, 1, 0, WORLD, &request); /* blamed */
    if (rank == 1)
        MPI_Recv(ints, 1, MPI_INT, 0, 0, WORLD, IGNORE);
}

WRONG(forgotten_start, "never completed...MPI_Barrier_init...MPI_Start")
{
    MPI_Barrier_init(WORLD, MPI_INFO_NULL, &request); /* blamed */
    MPI_Start(&request);                              /* blamed */
}

WRONG(freed_collective, "must first be completed...MPI_Ibarrier")
{
    MPI_Ibarrier(MPI_COMM_SELF, &request); /* blamed */
    MPI_Request_free(&request);            /* blamed */
}

WRONG(unreceived, "never received, with tag 5...rank 0 calls MPI_Send")
{
    if (rank == 0)
        MPI_Send(ints, 1, MPI_INT, 1, 5, WORLD); /* blamed */
}

WRONG(unreceived_buffered, "never received...MPI_Bsend")
{
    MPI_Buffer_attach(more, sizeof more);
    if (rank == 0)
        MPI_Bsend(ints, 1, MPI_INT, 2, 0, WORLD); /* blamed */
}

WRONG(unreceived_freed, "never received...MPI_Isend")
{
    if (rank == 0) {
        MPI_Isend(ints, 1, MPI_INT, 2, 0, WORLD, &request); /* blamed */
        MPI_Request_free(&request);
    }
}

WRONG(unreceived_probed, "never received...MPI_Mprobe")
{
    if (rank == 0)
        MPI_Send(ints, 1, MPI_INT, 1, 0, WORLD);
    if (rank == 1)
        MPI_Mprobe(0, 0, WORLD, &(MPI_Message){0}, IGNORE); /* blamed */
}

WRONG(unsent, "never gets a message")
{
    MPI_Irecv(ints, 1, MPI_INT, 0, 0, WORLD, &request); /* blamed */
    MPI_Request_free(&request);
}

WRONG(unready, "ready send came before")
{
    if (rank == 0)
        MPI_Rsend(ints, 1, MPI_INT, 1, 0, WORLD); /* blamed */
    if (rank == 1) {
        MPI_Probe(0, 0, WORLD, IGNORE);
        MPI_Recv(ints, 1, MPI_INT, 0, 0, WORLD, IGNORE); /* blamed */
    }
}

/* The receiver makes no call between the send and its receive. Only in shared memory is the message
 * then certain to have arrived. */
WRONG(shm_unready, "ready send came before")
{
    MPI_Barrier(WORLD);
    if (rank == 0) {
        await_file("outside");
        MPI_Irsend(ints, 1, MPI_INT, 1, 0, WORLD, &request); /* blamed */
        make_file("sent");
        MPI_Wait(&request, IGNORE);
    }
    if (rank == 1) {
        make_file("outside");
        await_file("sent");
        MPI_Recv(ints, 1, MPI_INT, 0, 0, WORLD, IGNORE); /* blamed */
    }
}

/* ---- Windows ---- */

static void make_window(void)
{
    MPI_Win_create(more, 400, sizeof(int), MPI_INFO_NULL, WORLD, &win);
}

static void open_fence(int assertion)
{
    make_window();
    MPI_Win_fence(assertion, win);
}

WRONG(put_types, "type signature...moves 2 MPI_INT into 2 MPI_FLOAT")
{
    open_fence(0);
    MPI_Put(ints, 2, MPI_INT, 0, 0, 2, MPI_FLOAT, win); /* blamed */
}

WRONG(put_changed, "was changed...MPI_Put")
{
    open_fence(0);
    MPI_Put(ints, 1, MPI_INT, 0, rank, 1, MPI_INT, win); /* blamed */
    ints[0]++;
    MPI_Win_fence(0, win);
}

WRONG(get_changed, "was changed...MPI_Get")
{
    make_window();
    MPI_Win_lock_all(0, win);
    MPI_Get(ints, 1, MPI_INT, (rank + 1) % 3, 0, 1, MPI_INT, win); /* blamed */
    ints[0]++;
    MPI_Win_unlock_all(win);
}

WRONG(two_gets, "overlap...writes to both")
{
    open_fence(0);
    MPI_Get(ints, 2, MPI_INT, 0, 0, 2, MPI_INT, win);     /* blamed */
    MPI_Get(ints + 1, 2, MPI_INT, 1, 0, 2, MPI_INT, win); /* blamed */
}

WRONG(missing_flush, "accesses overlap, at rank 1...writes bytes 0 to 7...reads bytes 4 to 7")
{
    make_window();
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 1, 0, win);
    MPI_Put(ints, 2, MPI_INT, 1, 0, 2, MPI_INT, win); /* blamed */
    MPI_Win_flush_local(1, win);
    MPI_Get(ints, 1, MPI_INT, 1, 1, 1, MPI_INT, win); /* blamed */
    MPI_Win_unlock(1, win);
}

static void race(void)
{
    if (rank == 0)
        MPI_Put(ints, 1, MPI_INT, 1, 3, 1, MPI_INT, win);
    if (rank == 2)
        MPI_Accumulate(ints, 1, MPI_INT, 1, 3, 1, MPI_INT, MPI_SUM, win);
}

WRONG(fence_race, "accesses overlap...rank 0 calls MPI_Put&rank 2 calls MPI_Accumulate")
{
    open_fence(0);
    race();
    MPI_Win_fence(0, win);
}

WRONG(two_puts, "accesses overlap...MPI_Put, which writes...MPI_Put, which writes")
{
    open_fence(0);
    MPI_Put(&rank, 1, MPI_INT, 1, 0, 1, MPI_INT, win); /* blamed */
    MPI_Win_fence(0, win);
}

WRONG(lock_race, "accesses overlap...rank 0 calls MPI_Put&rank 2 calls MPI_Accumulate")
{
    make_window();
    MPI_Win_lock(MPI_LOCK_SHARED, 1, 0, win);
    race();
    MPI_Win_unlock(1, win);
    MPI_Barrier(WORLD);
    MPI_Win_free(&win);
}

WRONG(last_race, "accesses overlap...rank 0 calls MPI_Put&rank 2 calls MPI_Accumulate&MPI_Finalize")
{
    make_window();
    MPI_Win_lock(MPI_LOCK_SHARED, 1, 0, win);
    race();
    MPI_Win_unlock(1, win);
}

WRONG(post_race, "accesses overlap...rank 0 calls MPI_Put&rank 2 calls MPI_Accumulate")
{
    MPI_Group all;
    MPI_Comm_group(WORLD, &all);
    make_window();
    MPI_Win_post(all, 0, win);
    MPI_Win_start(all, 0, win);
    race();
    MPI_Win_complete(win);
    MPI_Win_wait(win);
}

WRONG(local_race, "accesses overlap...as its local buffer")
{
    open_fence(0);
    if (rank == 0)
        MPI_Put(ints, 1, MPI_INT, 1, 3, 1, MPI_INT, win); /* blamed */
    if (rank == 1)
        MPI_Get(more + 3, 1, MPI_INT, 2, 0, 1, MPI_INT, win); /* blamed */
    MPI_Win_fence(0, win);
}

WRONG(preceded, "MPI_MODE_NOPRECEDE")
{
    open_fence(0);
    MPI_Put(ints, 1, MPI_INT, 0, rank, 1, MPI_INT, win); /* blamed */
    MPI_Win_fence(MPI_MODE_NOPRECEDE, win);              /* blamed */
}

WRONG(put_anyway, "in spite of MPI_MODE_NOPUT")
{
    open_fence(MPI_MODE_NOPUT);
    MPI_Put(ints, 1, MPI_INT, 0, rank, 1, MPI_INT, win); /* blamed */
    MPI_Win_fence(0, win);
}

WRONG(assertions, "an argument...MPI_MODE_NOSUCCEED")
{
    open_fence(rank ? 0 : MPI_MODE_NOSUCCEED);
}

WRONG(unclosed, "never closed")
{
    make_window();
    MPI_Win_lock(MPI_LOCK_SHARED, 0, 0, win); /* blamed */
}

/* ---- Threads: the start of a name gives the level ---- */

static void *receive(void *unused)
{
    MPI_Recv(ints, 1, MPI_INT, rank, 0, WORLD, IGNORE);
    return unused;
}

static void *barrier(void *unused)
{
    MPI_Barrier(WORLD);
    return unused;
}

static void *finalize(void *unused)
{
    MPI_Finalize();
    return unused;
}

static void in_thread(void *(*function)(void *), bool is_joined)
{
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, function, NULL) == 0);
    CHECK((is_joined ? pthread_join(thread, NULL) : pthread_detach(thread)) == 0);
}

WRONG(second_thread, "MPI_THREAD_SINGLE...MPI_Recv")
{
    in_thread(receive, true);
}

WRONG(funneled_thread, "MPI_THREAD_FUNNELED...MPI_Recv")
{
    in_thread(receive, true);
}

WRONG(serialized_threads, "at once...MPI_THREAD_SERIALIZED...MPI_Recv&MPI_Probe")
{
    in_thread(receive, false);
    MPI_Probe(rank, 1, WORLD, IGNORE); /* blamed */
}

WRONG(multiple_collectives, "two threads are in collectives...MPI_Barrier...MPI_Barrier")
{
    if (rank > 0)
        receive(NULL);
    in_thread(barrier, false);
    MPI_Barrier(WORLD); /* blamed */
}

WRONG(multiple_finalize, "finalized by another thread")
{
    in_thread(finalize, true);
}

/* ---- No error ---- */

WRONG(leaks,
      "rank 0 and 2 more did not free...1 communicator from MPI_Comm_dup...1 window..."
      "2 datatypes from MPI_Type_vector...1 group...1 request from MPI_Send_init...from MPI_Isend")
{
    MPI_Comm comms[2];
    MPI_Comm_dup(WORLD, &comms[0]);
    MPI_Comm_dup(WORLD, &comms[1]); /* blamed */
    MPI_Comm_free(&comms[0]);
    make_window();
    strided(1, 1, 1), strided(2, 2, 2);
    MPI_Type_create_f90_integer(4, &(MPI_Datatype){0});
    MPI_Comm_group(WORLD, &(MPI_Group){0});                 /* blamed */
    MPI_Send_init(ints, 1, MPI_INT, 0, 0, WORLD, &request); /* blamed */
    MPI_Isend(ints, 1, MPI_INT, rank, 0, WORLD, &request);  /* blamed */
    MPI_Test(&request, &(int){0}, IGNORE);
    MPI_Recv(more, 1, MPI_INT, rank, 0, WORLD, IGNORE);
}

int main(int argc, char **argv)
{
    CHECK(argc == 2);
    const int level = !strncmp(argv[1], "funneled", 8)      ? MPI_THREAD_FUNNELED
                      : !strncmp(argv[1], "serialized", 10) ? MPI_THREAD_SERIALIZED
                      : !strncmp(argv[1], "multiple", 8)    ? MPI_THREAD_MULTIPLE
                                                            : MPI_THREAD_SINGLE;
    MPI_Init_thread(NULL, NULL, level, &(int){0});
    rank = world_rank();
    request = MPI_REQUEST_NULL;
    for (int i = 0; i < case_count; i++)
        if (strcmp(cases[i].name, argv[1]) == 0)
            cases[i].run();
    return MPI_Finalize();
}

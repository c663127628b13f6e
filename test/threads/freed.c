/* One thread frees the communicator and the datatype of a call in which another is blocked. The
 * call ends normally, and only then are they gone. Freed memory is overwritten, so a use shows. */
// test: ranks=2 env=GLIBC_TUNABLES=glibc.malloc.tcache_count=0:glibc.malloc.perturb=165
#include <pthread.h>

#include "support/check.h"

enum { COUNT = 50000, BEGUN = 1, DATA = 2 };

typedef struct Blocked {
    MPI_Comm comm;
    MPI_Datatype type;
    int values[2 * COUNT];
} Blocked;

/* Its send tells the other rank that its receive has begun. */
static void *block_in_receive(void *argument)
{
    Blocked *call = argument;
    MPI_Sendrecv(NULL, 0, MPI_INT, 1, BEGUN, call->values, 1, call->type, 1, DATA, call->comm,
                 MPI_STATUS_IGNORE);
    return NULL;
}

static void *block_in_send(void *argument)
{
    Blocked *call = argument;
    MPI_Ssend(call->values, 1, call->type, 1, DATA, call->comm);
    return NULL;
}

static void free_during(void *(*block)(void *), Blocked *call)
{
    MPI_Comm_dup(MPI_COMM_WORLD, &call->comm);
    MPI_Type_vector(COUNT, 1, 2, MPI_INT, &call->type);
    MPI_Type_commit(&call->type);
    MPI_Comm comm = call->comm;
    MPI_Datatype type = call->type;
    pthread_t thread;
    CHECK_EQ(pthread_create(&thread, NULL, block, call), 0);
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Type_free(&type);
    MPI_Comm_free(&comm);
    MPI_Barrier(MPI_COMM_WORLD);
    pthread_join(thread, NULL);

    int size;
    CHECK_ERROR(MPI_Type_size(call->type, &size), MPI_ERR_TYPE, "freed");
    CHECK_ERROR(MPI_Comm_size(call->comm, &size), MPI_ERR_COMM, "freed");
}

/* Returns once rank 0 is in its call, and has freed what that uses. */
static MPI_Comm await_freeing(int tag)
{
    MPI_Comm comm;
    MPI_Comm_dup(MPI_COMM_WORLD, &comm);
    MPI_Probe(0, tag, comm, MPI_STATUS_IGNORE);
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Barrier(MPI_COMM_WORLD);
    return comm;
}

static void answer(void)
{
    static int values[COUNT];
    for (int i = 0; i < COUNT; i++)
        values[i] = i + 1;
    MPI_Comm comm = await_freeing(BEGUN);
    MPI_Sendrecv(values, COUNT, MPI_INT, 0, DATA, NULL, 0, MPI_INT, 0, BEGUN, comm,
                 MPI_STATUS_IGNORE);
    MPI_Comm_free(&comm);

    memset(values, 0, sizeof values);
    comm = await_freeing(DATA);
    MPI_Recv(values, COUNT, MPI_INT, 0, DATA, comm, MPI_STATUS_IGNORE);
    MPI_Comm_free(&comm);
    for (int i = 0; i < COUNT; i++)
        CHECK_EQ(values[i], i + 1);
}

/* Here a freed request keeps the communicator, which progress then destroys. */
static void free_before_the_message(void)
{
    MPI_Comm comm;
    int value = 0, size, flag;
    MPI_Comm_dup(MPI_COMM_WORLD, &comm);
    if (world_rank() == 1) {
        MPI_Barrier(MPI_COMM_WORLD);
        MPI_Ssend(&(int){7}, 1, MPI_INT, 0, DATA, comm);
        MPI_Comm_free(&comm);
        return;
    }
    MPI_Request request;
    MPI_Irecv(&value, 1, MPI_INT, 1, DATA, comm, &request);
    MPI_Request_free(&request);
    MPI_Comm_free(&(MPI_Comm){comm});
    MPI_Barrier(MPI_COMM_WORLD);
    while (MPI_Comm_size(comm, &size) == MPI_SUCCESS)
        MPI_Iprobe(1, DATA, MPI_COMM_WORLD, &flag, MPI_STATUS_IGNORE);
    CHECK_EQ(value, 7);
}

int main(void)
{
    int provided;
    MPI_Init_thread(NULL, NULL, MPI_THREAD_MULTIPLE, &provided);
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
    if (world_rank() == 0) {
        static Blocked call;
        free_during(block_in_receive, &call);
        for (int i = 0; i < 2 * COUNT; i++)
            CHECK_EQ(call.values[i], i % 2 ? 0 : i / 2 + 1);
        free_during(block_in_send, &call);
    } else {
        answer();
    }
    free_before_the_message();
    return MPI_Finalize();
}

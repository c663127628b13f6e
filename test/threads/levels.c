/* Ranks of different thread levels agree on the endpoint of each new communicator and window,
 * whichever of them issues its id. The argument is the rank that has threads; a session then gives
 * them to the others too, while those communicators are in use. */
// test: ranks=3 args=0
// test: ranks=4 args=1 abis=mpich
#include "support/pattern.h"

enum { MOST = 64, DUPLICATES = 18, LENGTH = 70000 };

static MPI_Comm comms[MOST];
static int made;

static void construct_from(MPI_Comm parent)
{
    int rank, size;
    MPI_Group group;
    MPI_Request request;
    MPI_Comm_rank(parent, &rank);
    MPI_Comm_size(parent, &size);
    MPI_Comm_group(parent, &group);
    for (int i = 0; i < DUPLICATES; i++) /* more than a stock of ids */
        MPI_Comm_dup(parent, &comms[made++]);
    MPI_Comm_idup(comms[made - 1], &comms[made], &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    made++;
    MPI_Comm_split_type(parent, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &comms[made++]);
    MPI_Comm_create(parent, group, &comms[made++]);
    MPI_Comm_create_group(parent, group, 0, &comms[made++]);
    MPI_Comm_create_from_group(group, "levels", MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL,
                               &comms[made++]);
    MPI_Cart_create(parent, 1, &size, (int[]){0}, 0, &comms[made++]);
    MPI_Comm *const half = &comms[made++], *const inter = &comms[made++];
    MPI_Comm_split(parent, rank % 2, 0, half);
    MPI_Intercomm_create(*half, 0, parent, !(rank % 2), 0, inter);
    MPI_Comm_dup(*inter, &comms[made++]);
    MPI_Comm_idup(*inter, &comms[made++], &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Comm_split(*inter, 0, 0, &comms[made++]);
    MPI_Intercomm_merge(*inter, rank % 2, &comms[made++]);
    MPI_Group_free(&group);
}

/* A message to every rank that it addresses, and a collective. */
static void use(MPI_Comm comm, unsigned id)
{
    static char out[LENGTH], in[LENGTH];
    int is_inter, peers, sum;
    MPI_Request requests[4];
    MPI_Comm_test_inter(comm, &is_inter);
    (is_inter ? MPI_Comm_remote_size : MPI_Comm_size)(comm, &peers);
    pattern_fill(out, LENGTH, id);
    for (int peer = 0; peer < peers; peer++)
        MPI_Isend(out, LENGTH, MPI_BYTE, peer, 0, comm, &requests[peer]);
    for (int peer = 0; peer < peers; peer++) {
        MPI_Recv(in, LENGTH, MPI_BYTE, peer, 0, comm, MPI_STATUS_IGNORE);
        pattern_check(in, LENGTH, id);
    }
    MPI_Waitall(peers, requests, MPI_STATUSES_IGNORE);
    MPI_Allreduce(&(int){1}, &sum, 1, MPI_INT, MPI_SUM, comm);
    CHECK_EQ(sum, peers);
}

static void use_window_on(MPI_Comm comm)
{
    int count = 0;
    MPI_Win window;
    MPI_Win_create(&count, sizeof count, 1, MPI_INFO_NULL, comm, &window);
    MPI_Win_fence(0, window);
    for (int target = 0; target < world_size(); target++)
        MPI_Accumulate(&(int){1}, 1, MPI_INT, target, 0, 1, MPI_INT, MPI_SUM, window);
    MPI_Win_fence(0, window);
    CHECK_EQ(count, world_size());
    MPI_Win_free(&window);
}

int main(int argc, char **argv)
{
    const char *own_rank = getenv("PMI_RANK");
    CHECK(argc == 2 && own_rank);
    const int level = strcmp(own_rank, argv[1]) == 0 ? MPI_THREAD_MULTIPLE : MPI_THREAD_SINGLE;
    int provided;
    MPI_Init_thread(NULL, NULL, level, &provided);
    CHECK_EQ(provided, level);

    MPI_Comm *const rotated = &comms[made++];
    MPI_Comm_split(MPI_COMM_WORLD, 0, world_rank() == 0, rotated);
    construct_from(MPI_COMM_WORLD);
    construct_from(*rotated);
    for (int i = 0; i < made; i++)
        use(comms[i], i);
    use_window_on(MPI_COMM_WORLD);
    use_window_on(*rotated);

    MPI_Request requests[MOST];
    for (int i = 0; i < made; i++)
        MPI_Ibarrier(comms[i], &requests[i]);
    MPI_Session session;
    MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &session);
    for (int i = 0; i < made; i++) {
        MPI_Wait(&requests[i], MPI_STATUS_IGNORE);
        use(comms[i], MOST + i);
        MPI_Comm_free(&comms[i]);
    }
    MPI_Session_finalize(&session);
    return MPI_Finalize();
}

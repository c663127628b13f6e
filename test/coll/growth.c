// Many objects at once cost the same each as few do, in whatever order they end.
// test: ranks=2 timeout=240 abis=mpich layouts=shm unsanitized alone
// test: ranks=3 timeout=240 abis=mpich layouts=mixed unsanitized slow alone
#include <time.h>

#include "forms.h"

/* Work that grew with the square would cost 40 times as much for each. */
enum { FEW = 500, MANY = 20000, MARGIN = 10, TRIES = 3 };

static MPI_Comm busy, *comms;
static MPI_Request *requests;
static int *values, *order;

static void shuffle(int count)
{
    uint64_t seed = 1;
    for (int i = 0; i < count; i++) {
        const int place = random_below(&seed, i + 1);
        order[i] = order[place];
        order[place] = i;
    }
}

static void await_sums(int count)
{
    for (int i = 0; i < count; i++) {
        MPI_Wait(&requests[order[i]], MPI_STATUS_IGNORE);
        CHECK_EQ(values[order[i]], order[i] * world_size());
    }
}

static void start_sum(int i, MPI_Comm comm)
{
    values[i] = i;
    MPI_Iallreduce(MPI_IN_PLACE, &values[i], 1, MPI_INT, MPI_SUM, comm, &requests[i]);
}

/* Rank 0 polls once for each of its own, while all of them wait for the others. */
static void nonblocking_on(MPI_Comm comm, int count)
{
    if (world_rank() > 0)
        MPI_Recv(NULL, 0, MPI_INT, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    for (int i = 0, is_done; i < count; i++) {
        start_sum(i, comm);
        if (world_rank() == 0)
            MPI_Request_get_status(requests[i], &is_done, MPI_STATUS_IGNORE);
    }
    for (int rank = 1; world_rank() == 0 && rank < world_size(); rank++)
        MPI_Send(NULL, 0, MPI_INT, rank, 0, MPI_COMM_WORLD);
    await_sums(count);
}

static void nonblocking_in_arena(int count)
{
    nonblocking_on(busy, count);
}

static void nonblocking_by_messages(int count)
{
    MPI_Comm fresh;
    MPI_Comm_dup(MPI_COMM_WORLD, &fresh);
    nonblocking_on(fresh, count);
    MPI_Comm_free(&fresh);
}

static void persistent(int count)
{
    for (int i = 0; i < count; i++)
        MPI_Allreduce_init(MPI_IN_PLACE, &values[i], 1, MPI_INT, MPI_SUM, busy, MPI_INFO_NULL,
                           &requests[i]);
    for (int i = 0; i < count; i++) {
        const int next = world_rank() == 0 ? i : order[i];
        values[next] = next;
        MPI_Start(&requests[next]);
    }
    await_sums(count);
    for (int i = 0; i < count; i++)
        MPI_Request_free(&requests[order[i]]);
}

static void use_and_free(int count)
{
    for (int i = 0; i < count; i++)
        start_sum(world_rank() == 0 ? i : order[i], comms[world_rank() == 0 ? i : order[i]]);
    await_sums(count);
    for (int i = 0; i < count; i++)
        MPI_Comm_free(&comms[order[i]]);
}

static void nonblocking_duplicates(int count)
{
    for (int i = 0; i < count; i++)
        MPI_Comm_idup(busy, &comms[i], &requests[i]);
    MPI_Waitall(count, requests, MPI_STATUSES_IGNORE);
    use_and_free(count);
}

static void splits_and_topologies(int count)
{
    const int size = world_size(), next = (world_rank() + 1) % size, one = 1, rank = world_rank();
    for (int i = 0; i < count; i++)
        if (i % 3 == 0)
            MPI_Comm_split(busy, 0, -rank, &comms[i]);
        else if (i % 3 == 1)
            MPI_Cart_create(busy, 1, &size, &one, 0, &comms[i]);
        else
            MPI_Dist_graph_create(busy, 1, &rank, &one, &next, &one, MPI_INFO_NULL, 0, &comms[i]);
    use_and_free(count);
}

static void sessions(int count)
{
    MPI_Session *all = allocate(count * sizeof *all);
    for (int i = 0; i < count; i++) {
        MPI_Group group;
        MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &all[i]);
        MPI_Group_from_session_pset(all[i], "mpi://WORLD", &group);
        MPI_Comm_create_from_group(group, "all", MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &comms[i]);
        MPI_Group_free(&group);
    }
    use_and_free(count);
    for (int i = 0; i < count; i++)
        MPI_Session_finalize(&all[order[i]]);
    free(all);
}

/* The CPU time of all ranks, for each object. */
static double cost_of(void (*work)(int), int count)
{
    shuffle(count);
    MPI_Barrier(MPI_COMM_WORLD);
    const clock_t start = clock();
    work(count);
    double seconds = (double)(clock() - start) / CLOCKS_PER_SEC;
    MPI_Allreduce(MPI_IN_PLACE, &seconds, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    return seconds / count;
}

/* Waiting for a rank that has lost its CPU costs time too, so one bad try proves nothing. */
static void check_growth(void (*work)(int), const char *name)
{
    double few = 0, many = 0;
    for (int attempt = 0; attempt < TRIES; attempt++) {
        few = cost_of(work, FEW);
        many = cost_of(work, MANY);
        if (many < MARGIN * few + 20e-6)
            return;
    }
    FAIL("%s: %.1f us each among %d, but %.1f us among %d", name, few * 1e6, FEW, many * 1e6, MANY);
}

#define CHECK_GROWTH(work) check_growth(work, #work)

/* Old collectives must not be mistaken for any of the many that come after them. */
static void outlast_many(void)
{
    MPI_Request old[2];
    int early = 1, kept = 2;
    MPI_Comm comm;
    MPI_Comm_dup(MPI_COMM_WORLD, &comm);
    MPI_Allreduce_init(MPI_IN_PLACE, &kept, 1, MPI_INT, MPI_SUM, comm, MPI_INFO_NULL, &old[0]);
    MPI_Iscan(MPI_IN_PLACE, &early, 1, MPI_INT, MPI_SUM, comm, &old[1]);
    if (world_rank() == 0)
        MPI_Start(&old[0]);
    shuffle(MANY);
    for (int round = 0; round < 4; round++)
        nonblocking_on(comm, MANY);
    if (world_rank() > 0)
        MPI_Start(&old[0]);
    MPI_Waitall(2, old, MPI_STATUSES_IGNORE);
    CHECK_EQ(early, world_rank() + 1);
    CHECK_EQ(kept, 2 * world_size());
    MPI_Request_free(&old[0]);
    MPI_Comm_free(&comm);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    comms = allocate(MANY * sizeof *comms);
    requests = allocate(MANY * sizeof *requests);
    values = allocate(MANY * sizeof *values);
    order = allocate(MANY * sizeof *order);
    MPI_Comm_dup(MPI_COMM_WORLD, &busy);
    make_busy(busy);
    outlast_many();
    CHECK_GROWTH(nonblocking_in_arena);
    CHECK_GROWTH(nonblocking_by_messages);
    CHECK_GROWTH(persistent);
    CHECK_GROWTH(nonblocking_duplicates);
    CHECK_GROWTH(splits_and_topologies);
    CHECK_GROWTH(sessions);
    MPI_Comm_free(&busy);
    return MPI_Finalize();
}

/* An endpoint that no thread attends makes progress. Rank 0 starts something on one communicator,
 * and then calls MPI only on another, where rank 1 answers once the first thing has ended. */
// test: ranks=2
// test: ranks=2 env=SLUICE_SPIN_TIME=0,SLUICE_YIELD_TIME=0 abis=mpich
#include "support/pattern.h"

enum { COUNT = 1 << 17 };
enum Need { RECEIVE, STRIDED_SEND, COLLECTIVE, ACCESS, NEEDS };
enum Wait { IN_RECV, IN_WAITANY, IN_PROBE, IN_BARRIER, BY_TEST, BY_TESTALL, BY_IPROBE, WAITS };

static MPI_Comm attended, neglected;
static MPI_Win window;
static MPI_Datatype strided;
static int values[2 * COUNT], exposed;

static void await_answer(enum Wait way)
{
    MPI_Request request;
    int flag = way != BY_IPROBE, which;
    if (way == IN_PROBE)
        MPI_Probe(1, 0, attended, MPI_STATUS_IGNORE);
    while (!flag)
        MPI_Iprobe(1, 0, attended, &flag, MPI_STATUS_IGNORE);
    if (way == IN_RECV || way == IN_PROBE || way == BY_IPROBE) {
        MPI_Recv(NULL, 0, MPI_INT, 1, 0, attended, MPI_STATUS_IGNORE);
        return;
    }
    MPI_Irecv(NULL, 0, MPI_INT, 1, 0, attended, &request);
    if (way == IN_BARRIER)
        MPI_Barrier(attended);
    while (request != MPI_REQUEST_NULL)
        if (way == BY_TEST)
            MPI_Test(&request, &flag, MPI_STATUS_IGNORE);
        else if (way == BY_TESTALL)
            MPI_Testall(1, &request, &flag, MPI_STATUSES_IGNORE);
        else
            MPI_Waitany(1, &request, &which, MPI_STATUS_IGNORE);
}

/* Rank 1 begins only when told, so that rank 0's first call cannot do all the work. */
static void neglect(enum Need need, enum Wait way)
{
    MPI_Request request = MPI_REQUEST_NULL;
    if (need == RECEIVE)
        MPI_Irecv(values, 1, strided, 1, 0, neglected, &request);
    else if (need == STRIDED_SEND)
        MPI_Isend(values, 1, strided, 1, 0, neglected, &request);
    else if (need == COLLECTIVE)
        MPI_Iallreduce(MPI_IN_PLACE, values, COUNT, MPI_INT, MPI_SUM, neglected, &request);
    MPI_Send(NULL, 0, MPI_INT, 1, 0, attended);
    await_answer(way);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

static void depend(enum Need need, enum Wait way)
{
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Recv(NULL, 0, MPI_INT, 0, 0, attended, MPI_STATUS_IGNORE);
    if (need == RECEIVE) {
        MPI_Ssend(values, 1, strided, 0, 0, neglected);
    } else if (need == STRIDED_SEND) {
        MPI_Recv(values, 1, strided, 0, 0, neglected, MPI_STATUS_IGNORE);
    } else if (need == COLLECTIVE) {
        MPI_Iallreduce(MPI_IN_PLACE, values, COUNT, MPI_INT, MPI_SUM, neglected, &request);
    } else {
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, window);
        MPI_Accumulate(&(int){1}, 1, MPI_INT, 0, 0, 1, MPI_INT, MPI_SUM, window);
        MPI_Win_unlock(0, window);
    }
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Send(NULL, 0, MPI_INT, 0, 0, attended);
    if (way == IN_BARRIER)
        MPI_Barrier(attended);
}

static void try_pair(enum Need need, enum Wait way)
{
    const int rank = world_rank();
    for (int i = 0; i < 2 * COUNT; i++)
        values[i] = rank + 1;
    (rank == 0 ? neglect : depend)(need, way);
    const int expected[] = {[RECEIVE] = 2, [STRIDED_SEND] = 1, [COLLECTIVE] = 3, rank + 1};
    for (int i = 0; i < COUNT; i += 2)
        CHECK_EQ(values[i], expected[need]);
}

int main(void)
{
    int provided;
    MPI_Comm first, second;
    MPI_Init_thread(NULL, NULL, MPI_THREAD_MULTIPLE, &provided);
    MPI_Comm_dup(MPI_COMM_WORLD, &first);
    MPI_Comm_dup(MPI_COMM_WORLD, &second);
    MPI_Win_create(&exposed, sizeof exposed, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &window);
    MPI_Type_vector(COUNT, 1, 2, MPI_INT, &strided);
    MPI_Type_commit(&strided);

    const MPI_Comm pairs[][2] = {
        {first, second}, {MPI_COMM_WORLD, first}, {second, MPI_COMM_WORLD}};
    for (int pair = 0; pair < COUNT_OF(pairs); pair++) {
        attended = pairs[pair][0], neglected = pairs[pair][1];
        for (enum Need need = 0; need < NEEDS; need++)
            for (enum Wait way = 0; way < WAITS; way++)
                try_pair(need, way);
    }
    MPI_Win_free(&window);
    CHECK_EQ(exposed, world_rank() == 0 ? COUNT_OF(pairs) * WAITS : 0);
    MPI_Type_free(&strided);
    MPI_Comm_free(&first);
    MPI_Comm_free(&second);
    return MPI_Finalize();
}

/* Bad input gives the right class and names the argument and its value, and the program goes on. */
// test: ranks=2
#include "support/pattern.h"

#define WORLD MPI_COMM_WORLD
#define IGNORE MPI_STATUS_IGNORE
enum { LARGE = 600000 };

static void bad_arguments(void)
{
    int x = 0;
    MPI_Request request;
    MPI_Datatype loose;
    CHECK_ERROR(MPI_Send(&x, 1, MPI_INT, 2, 0, WORLD), MPI_ERR_RANK, "dest is 2");
    CHECK_ERROR(MPI_Send(&x, 1, MPI_INT, 2, 0, WORLD), MPI_ERR_RANK, "MPI_Send on rank");
    CHECK_ERROR(MPI_Send(&x, 1, MPI_INT, MPI_ANY_SOURCE, 0, WORLD), MPI_ERR_RANK, "dest is -");
    CHECK_ERROR(MPI_Recv(&x, 1, MPI_INT, -77, 0, WORLD, IGNORE), MPI_ERR_RANK, "source is -77");
    CHECK_ERROR(MPI_Send(&x, 1, MPI_INT, 0, MPI_ANY_TAG, WORLD), MPI_ERR_TAG, "tag is -");
    CHECK_ERROR(MPI_Probe(0, -9, WORLD, IGNORE), MPI_ERR_TAG, "tag is -9");
    CHECK_ERROR(MPI_Send(&x, -4, MPI_INT, 0, 0, WORLD), MPI_ERR_COUNT, "count is -4");
    CHECK_ERROR(MPI_Send_c(&x, INT64_MAX, MPI_INT, 0, 0, WORLD), MPI_ERR_COUNT, "cannot hold");
    CHECK_ERROR(MPI_Send(NULL, 1, MPI_INT, 0, 0, WORLD), MPI_ERR_BUFFER, "buf is NULL");
    CHECK_ERROR(MPI_Send(MPI_IN_PLACE, 1, MPI_INT, 0, 0, WORLD), MPI_ERR_BUFFER, "MPI_IN_PLACE");
    CHECK_ERROR(MPI_Send(&x, 1, MPI_DATATYPE_NULL, 0, 0, WORLD), MPI_ERR_TYPE, "MPI_DATATYPE_NULL");
    CHECK_ERROR(MPI_Send(&x, 1, MPI_INT, 0, 0, MPI_COMM_NULL), MPI_ERR_COMM, "MPI_COMM_NULL");
    CHECK_ERROR(MPI_Isend(&x, 1, MPI_INT, 0, 0, WORLD, NULL), MPI_ERR_ARG, "request is NULL");
    MPI_Type_contiguous(1, MPI_INT, &loose);
    CHECK_ERROR(MPI_Irecv(&x, 1, loose, 0, 0, WORLD, &request), MPI_ERR_TYPE, "not been committed");
    CHECK(request == MPI_REQUEST_NULL);
    MPI_Type_free(&loose);
}

static void bad_handles(void)
{
    uint64_t seed = 5;
    int x = 0;
    for (int i = 0; i < 1000; i++) {
        MPI_Comm garbage = (MPI_Comm)(intptr_t)random_next(&seed);
        CHECK_ERROR(MPI_Send(&x, 1, MPI_INT, 0, 0, garbage), MPI_ERR_COMM, "comm is 0x");
    }
    MPI_Comm wrong_kind = MPI_Comm_fromint(MPI_Type_toint(MPI_INT));
    CHECK_ERROR(MPI_Send(&x, 1, MPI_INT, 0, 0, wrong_kind), MPI_ERR_COMM, "no communicator");

    MPI_Request requests[2], stale;
    MPI_Irecv(&x, 1, MPI_INT, MPI_PROC_NULL, 0, WORLD, &requests[0]);
    stale = requests[1] = requests[0];
    CHECK_ERROR(MPI_Start(&requests[0]), MPI_ERR_REQUEST, "not persistent");
    MPI_Wait(&requests[0], IGNORE);
    MPI_Recv_init(&x, 1, MPI_INT, MPI_PROC_NULL, 0, WORLD, &requests[0]);
    CHECK_ERROR(MPI_Wait(&stale, IGNORE), MPI_ERR_REQUEST, "freed");
    CHECK_ERROR(MPI_Startall(2, requests), MPI_ERR_REQUEST, "array_of_requests[1]");
    CHECK_ERROR(MPI_Cancel(&requests[0]), MPI_ERR_REQUEST, "not active");
    MPI_Start(&requests[0]);
    CHECK_ERROR(MPI_Start(&requests[0]), MPI_ERR_REQUEST, "still active");
    MPI_Request_free(&requests[0]);
    CHECK_ERROR(MPI_Request_free(&requests[0]), MPI_ERR_REQUEST, "MPI_REQUEST_NULL");
}

/* The buffer gets the message's start and no more, whether the receive or the message is first. */
static void truncation(char *out, char *in, int length, int room, int dest, bool is_early)
{
    MPI_Request requests[2];
    MPI_Status statuses[2];
    pattern_fill(out, length, room);
    memset(in, 0, length);
    if (is_early) {
        MPI_Isend(out, length, MPI_BYTE, dest, 8, WORLD, &requests[0]);
        MPI_Probe(dest, 8, WORLD, IGNORE);
    }
    MPI_Irecv(in, room, MPI_BYTE, dest, 8, WORLD, &requests[1]);
    MPI_Barrier(WORLD);
    if (!is_early)
        MPI_Isend(out, length, MPI_BYTE, dest, 8, WORLD, &requests[0]);
    CHECK_EQ(MPI_Waitall(2, requests, statuses), MPI_ERR_IN_STATUS);
    CHECK_EQ(statuses[0].MPI_ERROR, MPI_SUCCESS);
    CHECK_ERROR(statuses[1].MPI_ERROR, MPI_ERR_TRUNCATE, "with tag 8");
    CHECK(requests[1] == MPI_REQUEST_NULL && bytes_in(&statuses[1]) == room);
    pattern_check(in, room, room);
    for (int i = room; i < length; i++)
        CHECK_EQ(in[i], 0);
}

static void truncations(char *out, char *in)
{
    const int cases[][2] = {{8, 0},     {8, 7},      {9000, 5000},
                            {LARGE, 0}, {LARGE, 70}, {LARGE, LARGE - 1}};
    for (int i = 0; i < COUNT_OF(cases); i++)
        for (int way = 0; way < 4; way++)
            truncation(out, in, cases[i][0], cases[i][1], world_rank() ^ way / 2, way % 2);
}

int main(void)
{
    static char out[LARGE], in[LARGE];
    char *shared;
    MPI_Init(NULL, NULL);
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    bad_arguments();
    bad_handles();
    MPI_Alloc_mem(2 * LARGE, MPI_INFO_NULL, &shared);
    truncations(out, in);
    truncations(shared, in);
    truncations(shared, shared + LARGE);
    MPI_Free_mem(shared);
    return MPI_Finalize();
}

/* Partitions that the two sides divide differently, in any order and layout, start after start. */
// test: ranks=2
#include "support/check.h"

#define WORLD MPI_COMM_WORLD
enum { TOTAL = 3 * 4 * 5 * 7 * 200 };

static int buffer[2 * TOTAL];

static void send_all(MPI_Request request, int partitions, int start)
{
    for (int i = 0; i < TOTAL; i++)
        buffer[i] = i + start;
    MPI_Start(&request);
    MPI_Pready(partitions - 1, request);
    /* The receiver sees the last partition before any other is ready. */
    if (partitions <= 7)
        MPI_Recv(NULL, 0, MPI_INT, 1, 0, WORLD, MPI_STATUS_IGNORE);
    if (partitions > 2)
        MPI_Pready_range(1, partitions - 2, request);
    MPI_Pready_list(partitions > 1, (int[]){0}, request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

static void receive_all(MPI_Request request, int partitions, bool is_paced, int stride, int start)
{
    MPI_Status status;
    int count, arrived = 0;
    MPI_Start(&request);
    while (!arrived)
        MPI_Parrived(request, partitions - 1, &arrived);
    CHECK_EQ(buffer[(TOTAL - 1) * stride], TOTAL - 1 + start);
    if (is_paced)
        MPI_Send(NULL, 0, MPI_INT, 0, 0, WORLD);
    MPI_Wait(&request, &status);
    MPI_Get_count(&status, MPI_INT, &count);
    CHECK(count == TOTAL && status.MPI_SOURCE == 0 && status.MPI_TAG == 9);
    for (int i = 0; i < TOTAL; i++)
        CHECK_EQ(buffer[i * stride], i + start);
}

static void run(int sent_in, int received_in, int stride)
{
    MPI_Request request;
    MPI_Datatype column, part;
    MPI_Type_vector(TOTAL / received_in, 1, stride, MPI_INT, &column);
    MPI_Type_create_resized(column, 0, TOTAL / received_in * stride * (MPI_Aint)sizeof(int), &part);
    MPI_Type_commit(&part);
    if (world_rank() == 0)
        MPI_Psend_init(buffer, sent_in, TOTAL / sent_in, MPI_INT, 1, 9, WORLD, MPI_INFO_NULL,
                       &request);
    else
        MPI_Precv_init(buffer, received_in, 1, part, 0, 9, WORLD, MPI_INFO_NULL, &request);
    MPI_Type_free(&part);
    MPI_Type_free(&column);
    for (int start = 0; start < 3; start++)
        if (world_rank() == 0)
            send_all(request, sent_in, start);
        else
            receive_all(request, received_in, sent_in <= 7, stride, start);
    MPI_Request_free(&request);
}

static void misuse(void)
{
    MPI_Request request;
    int flag;
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    MPI_Psend_init(buffer, 2, 1, MPI_INT, MPI_PROC_NULL, 0, WORLD, MPI_INFO_NULL, &request);
    CHECK_ERROR(MPI_Pready(0, request), MPI_ERR_REQUEST, "no active partitioned send");
    MPI_Start(&request);
    CHECK_ERROR(MPI_Pready(2, request), MPI_ERR_ARG, "partition is 2");
    CHECK_ERROR(MPI_Parrived(request, 0, &flag), MPI_ERR_REQUEST, "no partitioned receive");
    MPI_Pready(0, request);
    CHECK_ERROR(MPI_Pready(0, request), MPI_ERR_ARG, "already");
    CHECK_ERROR(MPI_Request_free(&request), MPI_ERR_REQUEST, "must be completed");
    MPI_Pready(1, request);
    CHECK_EQ(MPI_Wait(&request, MPI_STATUS_IGNORE), MPI_SUCCESS);
    MPI_Request_free(&request);
}

/* Requests that live long keep their own data while others come and go, also if they lie a multiple
 * of any power of two apart, and although each is ready before the earlier ones. */
static void keep_apart(void)
{
    enum { KEPT = 18 };
    MPI_Request kept[KEPT], passing;
    int values[KEPT] = {0};
    for (int i = 0; i < KEPT; i++) {
        if (world_rank() == 1) {
            MPI_Precv_init(&values[i], 1, 1, MPI_INT, 0, i, WORLD, MPI_INFO_NULL, &kept[i]);
            continue;
        }
        values[i] = i;
        MPI_Psend_init(&values[i], 1, 1, MPI_INT, 1, i, WORLD, MPI_INFO_NULL, &kept[i]);
        for (int others = 1; others < 1 << i; others++) {
            MPI_Psend_init(values, 1, 1, MPI_INT, MPI_PROC_NULL, 0, WORLD, MPI_INFO_NULL, &passing);
            MPI_Request_free(&passing);
        }
    }
    MPI_Startall(KEPT, kept);
    MPI_Barrier(WORLD);
    for (int i = KEPT - 1; world_rank() == 0 && i >= 0; i--)
        MPI_Pready(0, kept[i]);
    MPI_Waitall(KEPT, kept, MPI_STATUSES_IGNORE);
    for (int i = 0; i < KEPT; i++) {
        CHECK_EQ(values[i], i);
        MPI_Request_free(&kept[i]);
    }
}

int main(void)
{
    MPI_Init(NULL, NULL);
    const int divisions[][2] = {{1, 1}, {1, 4}, {3, 7}, {7, 7}, {200, 3}, {4200, 600}};
    for (int i = 0; i < COUNT_OF(divisions); i++)
        for (int stride = 1; stride <= 2; stride++)
            run(divisions[i][0], divisions[i][1], stride);
    keep_apart();
    misuse();
    return MPI_Finalize();
}

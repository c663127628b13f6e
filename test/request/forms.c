/* Every way to wait for, test and look at requests, with null and inactive ones among them. */
// test: ranks=1
#include "support/check.h"

#define SELF MPI_COMM_SELF
enum { COUNT = 4, INACTIVE = 1, FIRST = 2, SECOND = 3 };

static MPI_Request requests[COUNT];
static MPI_Status statuses[COUNT];
static int values[COUNT], indices[COUNT], flag, index_or_count;

static void post(void)
{
    for (int i = FIRST; i <= SECOND; i++)
        MPI_Irecv(&values[i], 1, MPI_INT, 0, i, SELF, &requests[i]);
}

static void satisfy(int tag)
{
    MPI_Send(&tag, 1, MPI_INT, 0, tag, SELF);
}

static void check_empty(const MPI_Status *status)
{
    int count;
    MPI_Get_count(status, MPI_INT, &count);
    CHECK(status->MPI_SOURCE == MPI_ANY_SOURCE && status->MPI_TAG == MPI_ANY_TAG && count == 0);
}

static void none_active(void)
{
    MPI_Waitany(COUNT, requests, &index_or_count, statuses);
    CHECK_EQ(index_or_count, MPI_UNDEFINED);
    check_empty(statuses);
    MPI_Testany(COUNT, requests, &index_or_count, &flag, statuses);
    CHECK(flag && index_or_count == MPI_UNDEFINED);
    MPI_Waitsome(COUNT, requests, &index_or_count, indices, statuses);
    CHECK_EQ(index_or_count, MPI_UNDEFINED);
    MPI_Test(&requests[INACTIVE], &flag, statuses);
    CHECK(flag && requests[INACTIVE] != MPI_REQUEST_NULL);
    CHECK_EQ(MPI_Waitall(0, NULL, MPI_STATUSES_IGNORE), MPI_SUCCESS);
}

static void none_ready(void)
{
    MPI_Testany(COUNT, requests, &index_or_count, &flag, statuses);
    CHECK(!flag && index_or_count == MPI_UNDEFINED);
    MPI_Testsome(COUNT, requests, &index_or_count, indices, statuses);
    CHECK_EQ(index_or_count, 0);
    MPI_Request_get_status(requests[FIRST], &flag, statuses);
    CHECK(!flag);
}

static void looking_changes_nothing(void)
{
    MPI_Request_get_status_any(COUNT, requests, &index_or_count, &flag, statuses);
    CHECK(flag && index_or_count == SECOND && statuses[0].MPI_TAG == SECOND);
    MPI_Request_get_status_some(COUNT, requests, &index_or_count, indices, statuses);
    CHECK(index_or_count == 1 && indices[0] == SECOND);
    MPI_Request_get_status_all(COUNT, requests, &flag, statuses);
    CHECK(!flag);
    MPI_Testall(COUNT, requests, &flag, statuses);
    CHECK(!flag && requests[SECOND] != MPI_REQUEST_NULL);
}

static void status_fields(void)
{
    MPI_Status_set_source(statuses, 5);
    MPI_Status_set_tag(statuses, 6);
    MPI_Status_set_error(statuses, 7);
    MPI_Status_set_cancelled(statuses, 1);
    MPI_Status_get_source(statuses, &indices[0]);
    MPI_Status_get_tag(statuses, &indices[1]);
    MPI_Status_get_error(statuses, &indices[2]);
    MPI_Test_cancelled(statuses, &flag);
    CHECK(indices[0] == 5 && indices[1] == 6 && indices[2] == 7 && flag);
#ifndef MPI_ABI_VERSION
    MPI_Fint fortran[2][MPI_F_STATUS_SIZE];
    MPI_F08_status modern[2];
    MPI_Status_c2f(statuses, fortran[0]);
    MPI_Status_f2f08(fortran[0], &modern[0]);
    MPI_Status_f082c(&modern[0], &statuses[1]);
    MPI_Status_c2f08(&statuses[1], &modern[1]);
    MPI_Status_f082f(&modern[1], fortran[1]);
    MPI_Status_f2c(fortran[1], &statuses[2]);
    CHECK(fortran[1][MPI_F_TAG] == 6 && memcmp(&statuses[2], statuses, sizeof *statuses) == 0);
#endif
}

int main(void)
{
    MPI_Init(NULL, NULL);
    requests[0] = requests[FIRST] = requests[SECOND] = MPI_REQUEST_NULL;
    MPI_Recv_init(values, 1, MPI_INT, 0, 0, SELF, &requests[INACTIVE]);
    none_active();

    post();
    none_ready();
    satisfy(SECOND);
    looking_changes_nothing();
    MPI_Waitsome(COUNT, requests, &index_or_count, indices, statuses);
    CHECK(index_or_count == 1 && indices[0] == SECOND && requests[SECOND] == MPI_REQUEST_NULL);
    satisfy(FIRST);
    statuses[0].MPI_ERROR = 99;
    MPI_Waitany(COUNT, requests, &index_or_count, statuses);
    CHECK(index_or_count == FIRST && values[FIRST] == FIRST && statuses[0].MPI_ERROR == 99);

    post();
    satisfy(FIRST);
    satisfy(SECOND);
    memset(statuses, 1, sizeof statuses);
    MPI_Testall(COUNT, requests, &flag, statuses);
    CHECK(flag && statuses[SECOND].MPI_TAG == SECOND && statuses[FIRST].MPI_ERROR == MPI_SUCCESS);
    check_empty(&statuses[INACTIVE]);
    MPI_Request_free(&requests[INACTIVE]);
    status_fields();
    return MPI_Finalize();
}

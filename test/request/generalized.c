/* A generalized request calls back when the standard says, once each, and passes errors on. */
// test: ranks=1
#include "support/check.h"

typedef struct calls {
    int queries, frees, cancels, was_complete, result;
} calls;

static int query(void *state, MPI_Status *status)
{
    ((calls *)state)->queries++;
    status->MPI_TAG = 11;
    MPI_Status_set_elements(status, MPI_INT, 3);
    return ((calls *)state)->result;
}

static int release(void *state)
{
    ((calls *)state)->frees++;
    return MPI_SUCCESS;
}

static int cancel(void *state, int complete)
{
    ((calls *)state)->cancels++;
    ((calls *)state)->was_complete = complete;
    return MPI_SUCCESS;
}

int main(void)
{
    MPI_Request request, copy;
    MPI_Status status;
    calls seen = {0};
    int flag, count;
    MPI_Init(NULL, NULL);
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);

    MPI_Grequest_start(query, release, cancel, &seen, &request);
    MPI_Test(&request, &flag, &status);
    MPI_Cancel(&request);
    CHECK(!flag && seen.queries == 0 && seen.cancels == 1 && !seen.was_complete);
    MPI_Grequest_complete(request);
    CHECK_ERROR(MPI_Grequest_complete(request), MPI_ERR_REQUEST, "under way");
    MPI_Request_get_status(request, &flag, MPI_STATUS_IGNORE);
    CHECK(flag && seen.queries == 1 && seen.frees == 0);
    MPI_Wait(&request, &status);
    MPI_Get_count(&status, MPI_INT, &count);
    CHECK(count == 3 && status.MPI_TAG == 11 && seen.queries == 2 && seen.frees == 1);

    seen = (calls){0};
    MPI_Grequest_start(query, release, cancel, &seen, &request);
    copy = request;
    MPI_Request_free(&request);
    CHECK_EQ(seen.frees, 0);
    MPI_Grequest_complete(copy);
    CHECK(seen.frees == 1 && seen.queries == 0);

    seen = (calls){.result = MPI_ERR_IO};
    MPI_Grequest_start(query, release, cancel, &seen, &request);
    MPI_Grequest_complete(request);
    CHECK_ERROR(MPI_Wait(&request, &status), MPI_ERR_IO, "");
    CHECK(seen.frees == 1 && request == MPI_REQUEST_NULL);
    return MPI_Finalize();
}

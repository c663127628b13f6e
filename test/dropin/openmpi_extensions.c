/* What Open MPI's ABI has beyond the standard: its Fortran handles, the hidden fields of a status,
 * and the extensions that binaries import. */
// test: ranks=2 abis=openmpi layouts=shm
#include "support/check.h"

int MPIX_Barrier_init(MPI_Comm, MPI_Info, MPI_Request *);
int MPIX_Comm_revoke(MPI_Comm), MPIX_Comm_is_revoked(MPI_Comm, int *);
int MPIX_Comm_agree(MPI_Comm, int *), MPIX_Comm_shrink(MPI_Comm, MPI_Comm *);

static void fortran_handles(void)
{
    CHECK(MPI_Comm_c2f(MPI_COMM_WORLD) == 0 && MPI_Comm_f2c(2) == MPI_COMM_NULL);
    CHECK(MPI_Type_c2f(MPI_INTEGER) == 7 && MPI_Op_f2c(3) == MPI_SUM);
    MPI_Comm copy;
    MPI_Comm_dup(MPI_COMM_WORLD, &copy);
    CHECK(MPI_Comm_c2f(copy) > 2 && MPI_Comm_f2c(MPI_Comm_c2f(copy)) == copy);
    MPI_Comm_free(&copy);
    CHECK_ERROR(MPI_Barrier(MPI_Comm_f2c(-1)), MPI_ERR_COMM, "no communicator");
    for (int number = 3; number < 100; number++)
        CHECK_ERROR(MPI_Barrier(MPI_Comm_f2c(number)), MPI_ERR_COMM, "no communicator");
}

static void hidden_fields(void)
{
    MPI_Status status;
    MPI_Sendrecv_replace((short[3]){0}, 3, MPI_SHORT, 0, 0, 0, 0, MPI_COMM_SELF, &status);
    CHECK(!memcmp(&status._ucount, &(size_t){6}, sizeof(size_t)) && status._cancelled == 0);
    MPI_Status_set_elements_x(&status, MPI_BYTE, 1LL << 40);
    MPI_Status_set_cancelled(&status, true);
    CHECK(!memcmp(&status._ucount, &(size_t){1ULL << 40}, sizeof(size_t)) &&
          status._cancelled == 1);
}

static void codes_are_classes(void)
{
    MPI_Request request;
    MPI_Status status;
    CHECK_EQ(MPI_Send(NULL, 0, MPI_INT, 2, 0, MPI_COMM_WORLD), MPI_ERR_RANK);
    MPI_Irecv(&(char){0}, 1, MPI_CHAR, world_rank(), 0, MPI_COMM_WORLD, &request);
    MPI_Send("ab", 2, MPI_CHAR, world_rank(), 0, MPI_COMM_WORLD);
    CHECK_EQ(MPI_Waitall(1, &request, &status), MPI_ERR_IN_STATUS);
    CHECK_EQ(status.MPI_ERROR, MPI_ERR_TRUNCATE);
    CHECK_ERROR(status.MPI_ERROR, MPI_ERR_TRUNCATE, "a message of 2 bytes");
}

static void extensions(void)
{
    MPI_Request request;
    CHECK(MPIX_Barrier_init(MPI_COMM_WORLD, MPI_INFO_NULL, &request) == MPI_SUCCESS);
    CHECK(!MPI_Start(&request) && !MPI_Wait(&request, MPI_STATUS_IGNORE));
    MPI_Request_free(&request);

    MPI_Comm host;
    int value;
    MPI_Comm_split_type(MPI_COMM_WORLD, OMPI_COMM_TYPE_HOST, 0, MPI_INFO_NULL, &host);
    CHECK(!MPI_Comm_size(host, &value) && value == world_size());
    MPI_Comm_free(&host);

    CHECK(!MPI_Type_size(MPI_2DOUBLE_COMPLEX, &value) && value == 32);
    CHECK_ERROR(MPI_Reduce_local((float[4]){0}, (float[4]){0}, 1, MPI_2COMPLEX, MPI_MAXLOC),
                MPI_ERR_OP, "MPI_2COMPLEX");

    CHECK(!MPIX_Comm_is_revoked(MPI_COMM_WORLD, &value) && !value);
    CHECK_ERROR(MPIX_Comm_revoke(MPI_COMM_WORLD), MPI_ERR_UNSUPPORTED_OPERATION, "ULFM");
    CHECK_ERROR(MPIX_Comm_agree(MPI_COMM_WORLD, &value), MPI_ERR_UNSUPPORTED_OPERATION, "ULFM");
    CHECK_ERROR(MPIX_Comm_shrink(MPI_COMM_WORLD, &host), MPI_ERR_UNSUPPORTED_OPERATION, "ULFM");
    enum { PROC_FAILED = 75, PROC_FAILED_PENDING, REVOKED };
    CHECK_ERROR(PROC_FAILED, PROC_FAILED, "has failed");
    CHECK_ERROR(PROC_FAILED_PENDING, PROC_FAILED_PENDING, "might have sent");
    CHECK_ERROR(REVOKED, REVOKED, "revoked");
}

int main(void)
{
    MPI_Init(NULL, NULL);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    fortran_handles();
    hidden_fields();
    codes_are_classes();
    extensions();
    return MPI_Finalize();
}

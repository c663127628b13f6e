/* A start that fails for a bad setting leaves nothing running, so the process ends in order. */
// test: ranks=2 abis=mpich,standard layouts=shm env=SLUICE_CHECK=1,SLUICE_CHECK_SKIP=nonsense unchecked
#include "support/check.h"

int main(void)
{
    MPI_Session session;
    for (int attempt = 0; attempt < 2; attempt++)
        CHECK(MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_RETURN, &session) != MPI_SUCCESS);
    return 0;
}

/* Memory that peers map: a child cannot change it, and a block that takes the address of a freed
 * one is never mistaken for it. */
// test: ranks=2 layouts=shm
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "support/pattern.h"

enum { LENGTH = 1 << 20 };

static void child_gets_a_copy(void)
{
    char *memory;
    int status;
    MPI_Alloc_mem(LENGTH, MPI_INFO_NULL, &memory);
    pattern_fill(memory, LENGTH, 1);
    const pid_t child = fork();
    if (child == 0) {
        pattern_check(memory, LENGTH, 1);
        pattern_fill(memory, LENGTH, 2);
        pattern_check(memory, LENGTH, 2);
        MPI_Free_mem(memory); /* as an interpreter does when its child exits */
        _exit(0);
    }
    CHECK(waitpid(child, &status, 0) == child && status == 0);
    pattern_check(memory, LENGTH, 1);
    MPI_Free_mem(memory);
}

static void transfer(MPI_Request *request, char *memory, unsigned id)
{
    pattern_fill(memory, LENGTH, world_rank() == 0 ? id : 0);
    MPI_Start(request);
    MPI_Wait(request, MPI_STATUS_IGNORE);
    pattern_check(memory, LENGTH, id);
}

static void address_comes_back(void)
{
    char *memory;
    MPI_Request request;
    MPI_Alloc_mem(LENGTH, MPI_INFO_NULL, &memory);
    if (world_rank() == 0)
        MPI_Send_init(memory, LENGTH, MPI_BYTE, 1, 0, MPI_COMM_WORLD, &request);
    else
        MPI_Recv_init(memory, LENGTH, MPI_BYTE, 0, 0, MPI_COMM_WORLD, &request);
    transfer(&request, memory, 3);
    MPI_Free_mem(memory);
    CHECK(mmap(memory, LENGTH, PROT_READ | PROT_WRITE,
               MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0) == memory);
    transfer(&request, memory, 4);
    MPI_Request_free(&request);
}

int main(void)
{
    MPI_Init(NULL, NULL);
    child_gets_a_copy();
    address_comes_back();
    return MPI_Finalize();
}

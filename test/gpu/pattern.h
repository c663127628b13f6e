/* support/pattern.h's buffers, in memory of any kind. */
#ifndef SLUICE_TEST_GPU_PATTERN_H
#define SLUICE_TEST_GPU_PATTERN_H

#include "gpu/memory.h"
#include "support/pattern.h"

static inline void gpu_fill(void *buffer, size_t length, unsigned id)
{
    void *host = allocate(length);
    pattern_fill(host, length, id);
    gpu_copy(buffer, host, length);
    free(host);
}

static inline void gpu_check(const void *buffer, size_t length, unsigned id)
{
    void *host = allocate(length);
    gpu_copy(host, buffer, length);
    pattern_check(host, length, id);
    free(host);
}

/* Message `id` goes from rank 0's buffer to rank 1's. */
static inline void pass(void *buffer, int length, unsigned id, MPI_Comm comm)
{
    if (world_rank() == 0) {
        gpu_fill(buffer, length, id);
        MPI_Send(buffer, length, MPI_BYTE, 1, 0, comm);
    } else {
        MPI_Recv(buffer, length, MPI_BYTE, 0, 0, comm, MPI_STATUS_IGNORE);
        gpu_check(buffer, length, id);
    }
}

#endif

/* A message of more than 4 GiB, counted in bytes. Its buffers are one piece of memory, mapped many
 * times over, so each byte is written again and again with the same value. */
// test: ranks=2 abis=mpich layouts=shm,ucx slow alone timeout=180
#include <sys/mman.h>
#include <unistd.h>

#include "support/pattern.h"

enum { PIECE = 48 << 20, PIECES = 86 };
static const MPI_Count LENGTH = (MPI_Count)PIECE * PIECES - 5;

/* The last piece is memory of its own, to show that the end of the message goes to its place. */
static char *map_buffer(void)
{
    const int fd = memfd_create("piece", 0), both = PROT_READ | PROT_WRITE;
    char *buffer = mmap(NULL, LENGTH, both, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    CHECK(fd >= 0 && ftruncate(fd, PIECE) == 0 && buffer != MAP_FAILED);
    for (size_t i = 0; i < PIECES - 1; i++)
        CHECK(mmap(buffer + i * PIECE, PIECE, both, MAP_SHARED | MAP_FIXED | MAP_POPULATE, fd, 0) !=
              MAP_FAILED);
    return buffer;
}

int main(void)
{
    MPI_Init(NULL, NULL);
    char *buffer = map_buffer(), *last = buffer + (size_t)PIECE * (PIECES - 1);
    if (world_rank() == 0) {
        pattern_fill(buffer, PIECE, 1);
        pattern_fill(last, PIECE - 5, 2);
        MPI_Send_c(buffer, LENGTH, MPI_BYTE, 1, 0, MPI_COMM_WORLD);
    } else {
        MPI_Status status;
        MPI_Count count;
        MPI_Recv_c(buffer, LENGTH, MPI_BYTE, 0, 0, MPI_COMM_WORLD, &status);
        MPI_Get_count_c(&status, MPI_BYTE, &count);
        CHECK(count == LENGTH && bytes_in(&status) == MPI_UNDEFINED);
        pattern_check(buffer, PIECE, 1);
        pattern_check(last, PIECE - 5, 2);
    }
    return MPI_Finalize();
}

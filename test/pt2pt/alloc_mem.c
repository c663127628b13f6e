/* Memory that peers map: a forked child has a snapshot of it, freed blocks are used again, and a
 * block that takes the address of a freed one is never mistaken for it. */
// test: ranks=2 layouts=shm
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "support/pattern.h"

enum { LENGTH = 1 << 20, TOO_LARGE_TO_KEEP = 33 << 20 };

typedef struct child {
    pid_t pid;
    int go;
} child;

/* The child looks only once it is told to. Beyond the pattern, it expects a 7 in the last byte. */
static child fork_to_check(char *memory, size_t size, bool frees)
{
    int ends[2];
    pattern_fill(memory, LENGTH, 1);
    memory[size - 1] = 7;
    CHECK_EQ(pipe(ends), 0);
    const pid_t pid = fork();
    if (pid == 0) {
        char go;
        CHECK_EQ(read(ends[0], &go, 1), 1);
        pattern_check(memory, LENGTH, 1);
        CHECK_EQ(memory[size - 1], 7);
        pattern_fill(memory, LENGTH, 2);
        if (frees)
            MPI_Free_mem(memory); /* as an interpreter does when its child exits */
        _exit(0);
    }
    close(ends[0]);
    return (child){pid, ends[1]};
}

static void let_check(child waiting)
{
    int status;
    CHECK_EQ(write(waiting.go, "", 1), 1);
    CHECK(waitpid(waiting.pid, &status, 0) == waiting.pid && status == 0);
    close(waiting.go);
}

static void child_has_a_snapshot(size_t size)
{
    char *memory;
    MPI_Alloc_mem((MPI_Aint)size, MPI_INFO_NULL, &memory);
    child waiting = fork_to_check(memory, size, true);
    pattern_fill(memory, LENGTH, 3);
    let_check(waiting);
    pattern_check(memory, LENGTH, 3);

    waiting = fork_to_check(memory, size, true);
    MPI_Free_mem(memory);
    MPI_Alloc_mem((MPI_Aint)size, MPI_INFO_NULL, &memory);
    pattern_fill(memory, LENGTH, 4);
    let_check(waiting);
    MPI_Free_mem(memory);
}

static void child_has_a_snapshot_of_its_window(void)
{
    enum { SIZE = LENGTH + 100 };
    char *memory;
    MPI_Win window;
    MPI_Win_allocate(SIZE, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &memory, &window);
    const child first = fork_to_check(memory, SIZE, false);
    const child second = fork_to_check(memory, SIZE, false);
    pattern_fill(memory, LENGTH, 3);
    let_check(first);
    pattern_check(memory, LENGTH, 3);
    MPI_Win_free(&window);
    let_check(second);
}

static long page_faults(void)
{
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    return usage.ru_minflt;
}

static void a_loop_faults_no_new_pages_in(void)
{
    enum { ROUNDS = 300 };
    uint64_t seed = 1;
    long before = 0;
    for (int round = 0; round < 2 * ROUNDS; round++) {
        char *memory;
        const int size = LENGTH / 16 + random_below(&seed, LENGTH);
        before = round == ROUNDS ? page_faults() : before;
        MPI_Alloc_mem(size, MPI_INFO_NULL, &memory);
        memset(memory, round, (size_t)size);
        MPI_Free_mem(memory);
    }
    CHECK(page_faults() - before < 4 * ROUNDS); /* without reuse, about 140 a round */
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
    MPI_Alloc_mem(TOO_LARGE_TO_KEEP, MPI_INFO_NULL, &memory);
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
    child_has_a_snapshot(LENGTH + 1);
    child_has_a_snapshot(TOO_LARGE_TO_KEEP);
    child_has_a_snapshot_of_its_window();
    a_loop_faults_no_new_pages_in();
    address_comes_back();
    return MPI_Finalize();
}

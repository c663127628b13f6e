/* Messages and collectives of every size class are right with every processor's profile, also when
 * each rank asks for another, and then starts MPI a second time. */
// test: ranks=2,3 layouts=shm abis=mpich args=zen3
// test: ranks=2,3 layouts=shm abis=mpich args=zen4
// test: ranks=2,3 layouts=shm abis=mpich args=intel
// test: ranks=2 layouts=shm abis=mpich args=generic
// test: ranks=2 layouts=shm abis=mpich args=zen3 env=SLUICE_BYPASS_PERCENT=0
// test: ranks=2,3 layouts=shm abis=mpich args=zen4,intel,zen3
// test: ranks=2 layouts=shm abis=mpich args=zen4,intel env=TEST_RESTART=1
#include "support/pattern.h"

enum { PAGE = 4096, LONGEST = 1100 * 1024 };

static int rank, size;

static void pass_round_the_ring(char *out, char *in, int length)
{
    const int next = (rank + 1) % size, previous = (rank + size - 1) % size;
    pattern_fill(out, length, length + rank);
    MPI_Sendrecv(out, length, MPI_BYTE, next, 0, in, length, MPI_BYTE, previous, 0, MPI_COMM_WORLD,
                 MPI_STATUS_IGNORE);
    pattern_check(in, length, length + previous);
}

static void send_one_way(char *out, char *in, int length)
{
    if (rank == 0) {
        pattern_fill(out, length, 7);
        MPI_Send(out, length, MPI_BYTE, 1, 0, MPI_COMM_WORLD);
    } else if (rank == 1) {
        MPI_Recv(in, length, MPI_BYTE, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        pattern_check(in, length, 7);
    }
}

static void broadcast(char *buffer, int length)
{
    const int root = length % size;
    pattern_fill(buffer, length, rank);
    MPI_Bcast(buffer, length, MPI_BYTE, root, MPI_COMM_WORLD);
    pattern_check(buffer, length, root);
}

static void exchange_all(char *out, char *in, int length)
{
    const size_t block = length / size;
    for (int other = 0; other < size; other++)
        pattern_fill(out + other * block, block, rank * size + other);
    MPI_Alltoall(out, (int)block, MPI_BYTE, in, (int)block, MPI_BYTE, MPI_COMM_WORLD);
    for (int other = 0; other < size; other++)
        pattern_check(in + other * block, block, other * size + rank);
}

static void add_up(int *out, int *in, int count)
{
    for (int i = 0; i < count; i++)
        out[i] = i + rank;
    MPI_Allreduce(out, in, count, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    for (int i = 0; i < count; i++)
        CHECK_EQ(in[i], i * size + size * (size - 1) / 2);
}

int main(int argc, char **argv)
{
    const char *launched_as = getenv("PMI_RANK");
    CHECK(argc > 1 && launched_as);
    setenv("SLUICE_PROCESSOR", argv[1 + strtol(launched_as, NULL, 10) % (argc - 1)], 1);
    if (getenv("TEST_RESTART")) {
        MPI_Session session;
        MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &session);
        MPI_Session_finalize(&session);
    }
    MPI_Init(&argc, &argv);
    rank = world_rank();
    size = world_size();

    /* A target 16 bytes further into its page than the source is copied in another way. */
    _Alignas(PAGE) static char out[LONGEST], in[LONGEST + PAGE];
    static const int lengths[] = {8, 1025, 2049, 8192, 8193, 40001, 70000, 300001, LONGEST};
    for (int shift = 0; shift <= 16; shift += 16) {
        for (int i = 0; i < COUNT_OF(lengths); i++) {
            pass_round_the_ring(out, in + shift, lengths[i]);
            send_one_way(out, in + shift, lengths[i]);
            broadcast(in + shift, lengths[i]);
            exchange_all(out, in + shift, lengths[i]);
            add_up((int *)out, (int *)(in + shift), lengths[i] / (int)sizeof(int));
        }
    }
    MPI_Finalize();
    return 0;
}

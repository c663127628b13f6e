/* Each thread fills, sends, awaits and checks partitions of its own, of one pair of requests. The
 * receiver divides the buffer into half as many as the sender. */
// test: ranks=2
// test: ranks=2 layouts=shm,ucx abis=mpich env=SLUICE_PROGRESS_THREAD=1
#include <pthread.h>

#include "support/pattern.h"

enum { THREADS = 3, PIECES = 96, PIECE_BYTES = 10000, ROUNDS = 4 };

static char out[PIECES][PIECE_BYTES], in[PIECES][PIECE_BYTES];
static MPI_Request requests[2];
static int round_now;

static unsigned id_of(int rank, int piece)
{
    return (unsigned)((round_now * 2 + rank) * PIECES + piece);
}

static void *work(void *argument)
{
    const int thread = (int)(intptr_t)argument, rank = world_rank();
    for (int piece = thread; piece < PIECES; piece += THREADS) {
        pattern_fill(out[piece], PIECE_BYTES, id_of(rank, piece));
        MPI_Pready(piece, requests[0]);
    }
    for (int pair = thread; pair < PIECES / 2; pair += THREADS) {
        for (int has_arrived = 0; !has_arrived;)
            MPI_Parrived(requests[1], pair, &has_arrived);
        for (int piece = 2 * pair; piece < 2 * pair + 2; piece++)
            pattern_check(in[piece], PIECE_BYTES, id_of(!rank, piece));
    }
    return NULL;
}

int main(void)
{
    int provided;
    MPI_Init_thread(NULL, NULL, MPI_THREAD_MULTIPLE, &provided);
    const int other = !world_rank();
    MPI_Psend_init(out, PIECES, PIECE_BYTES, MPI_BYTE, other, 0, MPI_COMM_WORLD, MPI_INFO_NULL,
                   &requests[0]);
    MPI_Precv_init(in, PIECES / 2, 2 * PIECE_BYTES, MPI_BYTE, other, 0, MPI_COMM_WORLD,
                   MPI_INFO_NULL, &requests[1]);
    for (round_now = 0; round_now < ROUNDS; round_now++) {
        pthread_t threads[THREADS];
        MPI_Startall(2, requests);
        for (intptr_t i = 0; i < THREADS; i++)
            CHECK_EQ(pthread_create(&threads[i], NULL, work, (void *)i), 0);
        MPI_Waitall(2, (MPI_Request[]){requests[0], requests[1]}, MPI_STATUSES_IGNORE);
        for (int i = 0; i < THREADS; i++)
            pthread_join(threads[i], NULL);
    }
    MPI_Request_free(&requests[0]);
    MPI_Request_free(&requests[1]);
    return MPI_Finalize();
}
